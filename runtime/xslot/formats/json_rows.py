"""One row as a JSON object: ours, MASSIVE's, Hugging Face's, doccano's or Prodigy's."""

from typing import Any

from xslot.errors import RowError, UserError
from xslot.formats import label_studio
from xslot.formats.data_file import DataFile
from xslot.formats.json_document import Fields
from xslot.formats.markup import parse_lenient_marks, parse_massive
from xslot.formats.records import fields_of, list_field, string_field, unlabelled_utterance
from xslot.formats.spans import placed, read_marks
from xslot.text.languages import primary_language
from xslot.text.spans import Slot, checked_slots, is_tag, slots_to_tags, strict_bio, without_roles
from xslot.text.utterance import Utterance

_TEXT_KEYS = ("text", "sentence", "utterance", "utt", "query", "data")
_SPAN_KEYS = ("slots", "entities", "spans")
_TAG_KEYS = ("tags", "ner_tags", "slot_tags", "slot_labels")
_INTENT_KEYS = ("intent", "label_text", "label", "labels", "cats", "category", "accept")
_EITHER_KEYS = ("label", "labels")  # They hold an intent, spans or tags.


def is_row(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    fields = {key.strip().lower(): each for key, each in value.items()}
    has_text = any(isinstance(fields.get(key), str) for key in (*_TEXT_KEYS, "annot_utt"))
    return has_text or "tokens" in fields or "error" in fields or label_studio.is_task(fields)


def add_row(file: DataFile, fields: Fields, split: str | None = None) -> None:
    """Takes each key that it reads out of `fields`, and notes those that are left."""
    file.start_split(_take_string(fields, "partition", "split") or split)
    if "error" in fields:
        raise RowError(f"it records a failed prediction ({fields['error']})")
    if label_studio.is_task(fields):
        label_studio.add_task(file, fields)
        return
    if fields.pop("answer", None) in ("reject", "ignore"):
        file.note("left out a row that was not accepted")
        return
    (_add_massive if "annot_utt" in fields else _add_record)(file, fields)
    for _ in list_field(fields, "relations") if "relations" in fields else ():
        file.note_not_flat("a relation")
    for key in sorted(fields.keys() - {"relations"}):
        file.ignore_field("key", key, is_filled=fields[key] not in (None, "", [], {}))


def _add_massive(file: DataFile, fields: Fields) -> None:
    text, slots = parse_massive(
        _take_string(fields, "annot_utt") or "", _take_string(fields, "utt")
    )
    language = primary_language(_take_string(fields, "locale"))
    file.add_markable(Utterance.from_text(text, language, _take_intent(fields)), slots)


def _add_record(file: DataFile, fields: Fields) -> None:
    says_no_slots = any(fields.get(key, ...) is None for key in (*_SPAN_KEYS, *_TAG_KEYS))
    has_tokens = _has_tokens(fields)
    utterance = _take_text(fields)
    if not utterance.tokens and "route" in fields:
        file.note("ignored the prediction for a blank line")
        return
    tags, spans = _take_tags(file, fields, has_tokens), _take_spans(fields)
    utterance.intent = _take_intent(fields)
    if not (has_tokens or spans or says_no_slots) and tags is None:
        text, marked = parse_lenient_marks(file, utterance.text)
        if marked:
            utterance = Utterance.from_text(text, utterance.language, utterance.intent)
        (file.add_markable if spans is None else file.add)(utterance, marked)
        return
    slots = None if spans is None else placed(file, utterance.text, read_marks(file, spans))
    if tags is None:
        file.add(utterance, slots)
    else:
        _add_tagged(file, utterance.with_tags(tags), slots)


def _add_tagged(file: DataFile, tagged: Utterance, slots: list[Slot] | None) -> None:
    if slots is None or tuple(slots) == tagged.slots:
        file.add(tagged)
        return
    encoded = slots_to_tags(checked_slots(tagged.text, slots), tagged.offsets)
    if without_roles(encoded) != list(strict_bio(tagged.tags)):
        raise RowError('its "tags" and its slots disagree: remove the outdated one')
    file.add(tagged, slots)


def _has_tokens(fields: Fields) -> bool:
    """Prodigy's tokens are objects, and are not those that prediction will make."""
    tokens = fields.get("tokens")
    return tokens is not None and not (isinstance(tokens, list) and _holds(tokens, dict))


def _take_text(fields: Fields) -> Utterance:
    tokens = fields["tokens"] if _has_tokens(fields) else None
    fields.pop("tokens", None)
    names = [key for key in _TEXT_KEYS if key in _TEXT_KEYS[:2] or isinstance(fields.get(key), str)]
    request = {"text": _take_string(fields, *names), "language": fields.pop("language", None)}
    utterance = unlabelled_utterance(request | {"tokens": tokens})
    utterance.language = utterance.language or primary_language(_take_string(fields, "locale"))
    return utterance


def _take_tags(file: DataFile, fields: Fields, has_tokens: bool) -> list[str] | None:
    for key in (*_TAG_KEYS, *(_EITHER_KEYS if has_tokens else ())):
        tags = fields.get(key)
        if isinstance(tags, list) and _holds(tags, int):
            raise UserError(
                f'{file.path}: its "{key}" are numbers, and the file does not say what they stand '
                "for. Write their names, such as O and B-city, in their place. A Hugging Face data "
                f'set has the names in features["{key}"].feature.names.'
            )
        if key in _EITHER_KEYS and not (
            isinstance(tags, list) and any(map(is_tag, map(str, tags)))
        ):
            continue
        if fields.pop(key, None) is not None:
            if not isinstance(tags, list) or not all(isinstance(each, str) for each in tags):
                raise RowError(f'"{key}" must be a list of strings')
            return tags
    return None


def _take_spans(fields: Fields) -> list[Any] | None:
    given = [each for key in _SPAN_KEYS if (each := fields.pop(key, None)) is not None]
    for key in _EITHER_KEYS:
        value = fields.get(key)
        if isinstance(value, list) and (_holds(value, list | dict) or not (value or given)):
            given.append(fields.pop(key))
    given = list(filter(None, given)) or given[:1]
    if len(given) > 1 or not all(isinstance(each, list) for each in given):
        raise RowError('expected one list, named "slots", "entities" or "spans"')
    if not given and str(fields.get("_view_id")).startswith(("ner", "spans")):
        return []  # Prodigy may leave out an empty list.
    return given[0] if given else None


def _take_intent(fields: Fields) -> str | None:
    key = next((key for key in _INTENT_KEYS if key in fields), None)
    intent = fields.pop(key) if key else None
    if key == "label_text":
        fields.pop("label", None)  # Its number
    if isinstance(intent, dict) and key == "cats":  # As spaCy writes them.
        intent = [name for name, is_chosen in intent.items() if is_chosen]
    if isinstance(intent, dict):  # As in our predictions and Rasa's.
        intent = string_field(fields_of(intent), "label", "name")
        if intent is None:
            raise RowError(f'"{key}" has no "label"')
    if isinstance(intent, list):
        if len(intent) > 1:
            raise RowError(f'"{key}" has several labels, but an utterance takes one intent')
        intent = next(iter(intent), None)
    if type(intent) not in (str, int, type(None)):
        raise RowError(f'"{key}" must be a string')
    return None if intent is None else str(intent).strip() or None


def _take_string(fields: Fields, *names: str) -> str | None:
    for name in names:
        value = string_field(fields, name)
        fields.pop(name, None)
        if value is not None:
            return value
    return None


def _holds(values: list[Any], kind: Any) -> bool:
    return bool(values) and isinstance(values[0], kind)
