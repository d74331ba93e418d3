import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from allennlp.common.util import JsonDict
from allennlp.data import DatasetReader, Instance
from allennlp.models import Model
from allennlp.nn.util import move_to_device
from allennlp.predictors import Predictor

from xslot_plugin.data.batching import Batcher
from xslot_plugin.data.errors import RowError, UserError
from xslot_plugin.data.indexers.word_indexer import known_languages
from xslot_plugin.data.languages import closest_language
from xslot_plugin.data.overlap import RowDigests
from xslot_plugin.data.readers import UtteranceReader
from xslot_plugin.data.records import fields_of, unlabelled_utterance
from xslot_plugin.data.utterance import Utterance
from xslot_plugin.models.joint import JointModel
from xslot_plugin.models.scored import ScoredModel
from xslot_plugin.modules.bio import Slot
from xslot_plugin.predictors.manager import PredictManager
from xslot_plugin.predictors.stock import StockDecoder

_BATCH_SIZE = 512
_MAX_N_BEST = 20
_DIGITS = 4  # Of a confidence. Further digits would vary with the batch.
_UNICODE_LINE_ENDS = re.compile("[\x85\u2028\u2029]")  # Some readers would split a line at these.
_to_json = json.JSONEncoder(ensure_ascii=False).encode


@Predictor.register("xslot")
class UtterancePredictor(Predictor):
    """Gives the JSON of docs/prediction.md, for our models and for stock ones."""

    def __init__(
        self,
        model: Model,
        dataset_reader: DatasetReader,
        frozen: bool = True,
        n_best: int = 1,
        **unknown: Any,
    ) -> None:
        super().__init__(model, dataset_reader, frozen)
        if unknown or type(n_best) is not int or not 1 <= n_best <= _MAX_N_BEST:
            raise UserError(f'The predictor takes only "n_best", from 1 to {_MAX_N_BEST}.')
        self._n_best = n_best
        if not isinstance(dataset_reader, UtteranceReader):
            raise UserError('The "xslot" predictor needs one of the "xslot" dataset readers.')
        self._batcher = Batcher(dataset_reader, model.vocab)
        self._languages = known_languages(model.vocab)
        self._stock = None if isinstance(model, ScoredModel) else StockDecoder(model)
        # Stock recurrent encoders may keep state between calls.
        self.is_thread_safe = not any(getattr(each, "stateful", False) for each in model.modules())

    @property
    def tags_slots(self) -> bool:
        """If not, every prediction's tags are all `O`."""
        if isinstance(self._model, JointModel):
            return self._model.slot_head is not None
        return any(kind.per_token for kind in self._dataset_reader.labels)

    @property
    def training_rows(self) -> RowDigests | None:
        return self._dataset_reader.training_rows

    def predict(self, text: str, language: str | None = None) -> JsonDict:
        return self.predict_json({"text": text, "language": language})

    def predict_json(self, inputs: JsonDict) -> JsonDict:
        return self.predict_batch_json([inputs])[0]

    def predict_batch_json(self, inputs: Sequence[Any]) -> list[JsonDict]:
        """A request that cannot be used gives `error`, and does not stop the others."""
        results: list[JsonDict] = [{} for _ in inputs]
        usable, utterances = [], []
        for request, result in zip(inputs, results, strict=True):
            try:
                if isinstance(request, RowError):
                    raise request
                fields = fields_of(request)
                if "id" in fields:
                    result["id"] = fields["id"]
                utterances.append(unlabelled_utterance(fields))
                usable.append(result)
            except RowError as error:
                result["error"] = str(error)
        for result, prediction in zip(usable, self.predict_utterances(utterances), strict=True):
            result.update(prediction)
        return results

    def predict_instance(self, instance: Instance) -> JsonDict:
        return self.predict_batch_instance([instance])[0]

    def predict_batch_instance(self, instances: list[Instance]) -> list[JsonDict]:
        return self.predict_utterances([each["metadata"]["utterance"] for each in instances])

    def predict_utterances(self, utterances: Sequence[Utterance]) -> list[JsonDict]:
        results = [self._blank_result(utterance) for utterance in utterances]
        for rows, batch in self._batcher.by_length(utterances, _BATCH_SIZE // self._n_best):
            output = self._run(batch)
            for position, row in enumerate(rows):
                self._fill(results[row], utterances[row], output, position)
        return results

    def labelled(self, utterance: Utterance, result: JsonDict) -> Utterance:
        """The utterance with its prediction as labels."""
        tags = tuple(result["tags"]) if self.tags_slots else None
        return replace(utterance, tags=tags, intent=result["intent"] and result["intent"]["label"])

    def dump_line(self, outputs: JsonDict) -> str:
        line = _UNICODE_LINE_ENDS.sub(lambda found: f"\\u{ord(found[0]):04x}", _to_json(outputs))
        return line + "\n"

    def predict_manager(self, *args: Any, **kwargs: Any) -> PredictManager:
        """`allennlp predict` hands the files to this, rather than read them itself."""
        return PredictManager(self, *args, **kwargs)

    def _json_to_instance(self, json_dict: JsonDict) -> Instance:
        return self._dataset_reader.text_to_instance(unlabelled_utterance(fields_of(json_dict)))

    @torch.inference_mode()
    def _run(self, batch: dict[str, Any]) -> dict[str, Any]:
        batch["tokens"] = move_to_device(batch["tokens"], self.cuda_device)
        if self._stock is not None:
            return self._stock(batch, self._n_best)
        return self._model(**batch, n_best=self._n_best)

    def _blank_result(self, utterance: Utterance) -> JsonDict:
        n_best: JsonDict = {"n_best": {"intents": [], "tags": []}} if self._n_best > 1 else {}
        return {
            "text": utterance.text,
            "language": utterance.language,
            "route": closest_language(utterance.language, self._languages) or "shared",
            "intent": None,
            "slots": [],
            "tokens": list(utterance.tokens),
            "tags": ["O"] * len(utterance.tokens),
            **n_best,
        }

    def _fill(self, result: JsonDict, utterance: Utterance, output: Any, row: int) -> None:
        if "intents" in output:
            intents = _ranking("label", output["intents"][row])
            result["intent"] = intents[0]
            if self._n_best > 1:
                result["n_best"]["intents"] = intents
        if "sequences" in output:
            result["n_best"]["tags"] = _ranking("tags", output["sequences"][row])
        if "tags" in output:
            result["tags"] = output["tags"][row]
            result["slots"] = [self._slot(utterance, slot) for slot in output["slots"][row]]

    def _slot(self, utterance: Utterance, slot: Slot) -> JsonDict:
        start, end = utterance.offsets[slot.start][0], utterance.offsets[slot.end - 1][1]
        result = {
            "label": slot.label,
            "value": utterance.text[start:end],
            "start": start,
            "end": end,
            "confidence": slot.confidence and round(slot.confidence, _DIGITS),
        }
        canonical = self._dataset_reader.synonyms.canonical(slot.label, utterance.text[start:end])
        if canonical is not None:
            result["canonical"] = canonical
        return result


def load_predictor(archive: str | Path) -> UtterancePredictor:
    """On a GPU, if there is one."""
    return Predictor.from_path(archive, "xslot", cuda_device=0 if torch.cuda.is_available() else -1)


def _ranking(key: str, ranked: list[tuple[Any, float]]) -> list[JsonDict]:
    return [{key: value, "confidence": round(chance, _DIGITS)} for value, chance in ranked]
