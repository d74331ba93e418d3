"""The replies of Rasa's NLU server, as its release 3.0.4 reads them."""

import re
from contextlib import suppress

from xslot.errors import RowError
from xslot.formats.records import parse_json
from xslot.inference.prediction import Json, Prediction

VERSION = {"version": "3.0.4", "minimum_compatible_version": "3.0.0"}
_FALLBACK = "nlu_fallback"
_RANKED_INTENTS = 10
_PAYLOAD = re.compile(r"(?s)\s*/([^\s{@]+)(?:@(\d+(?:\.\d*)?))?\s*(\{.*\})?\s*")


def reply(result: Json, prediction: Prediction) -> Json:
    ranking = [
        {"name": name, "confidence": confidence and round(confidence, 4)}
        for name, confidence in prediction.likeliest_intents(_RANKED_INTENTS)
    ]
    if result["rejected"]:
        ranking.insert(0, {"name": _FALLBACK, "confidence": round(1 - result["in_scope"], 4)})
    entities = [
        {
            "entity": slot["label"],
            "value": slot.get("canonical", slot["value"]),
            "start": slot["start"],
            "end": slot["end"],
            "confidence_entity": slot["confidence"],
            "extractor": "xslot",
            **({"role": slot["role"]} if "role" in slot else {}),
        }
        for slot in result["slots"]
    ]
    return _reply(result["text"], ranking, entities)


def payload_reply(text: str) -> Json | None:
    """Reads a button's payload, such as `/greet{"name": "Bo"}`. Other text gives None."""
    if not (found := _PAYLOAD.fullmatch(text)):
        return None
    values = {}
    with suppress(RowError):  # Rasa too keeps the intent if the entities are not JSON.
        values = parse_json(found[3] or "{}")
    entities = [
        {"entity": name, "value": value, "start": found.start(3), "end": found.end(3)}
        for name, own in values.items()
        for value in (own if isinstance(own, list) else [own])
    ]
    return _reply(
        text, [{"name": found[1], "confidence": min(float(found[2] or 1), 1.0)}], entities
    )


def _reply(text: str, ranking: list[Json], entities: list[Json]) -> Json:
    intent = ranking[0] if ranking else {"name": None, "confidence": 0.0}
    return {"text": text, "intent": intent, "entities": entities, "intent_ranking": ranking}
