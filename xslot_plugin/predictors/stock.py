"""Reads the output of stock taggers and classifiers as that of our own models."""

from typing import Any

import torch
from allennlp.models import Model

from xslot_plugin.data.errors import UserError
from xslot_plugin.data.labels import TAGS, UNSEEN, label_names
from xslot_plugin.data.spans import OUTSIDE, tags_to_spans
from xslot_plugin.modules.bio import BioScheme, Slot
from xslot_plugin.modules.chain import LinearChain


class StockDecoder:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._labels = label_names(model.vocab, getattr(model, "label_namespace", TAGS))
        self._scheme = BioScheme(self._labels)

    def __call__(self, batch: dict[str, Any], n_best: int) -> dict[str, Any]:
        output = self._model(**batch)
        if "probs" in output:
            return {"intents": [self._ranked(row)[:n_best] for row in output["probs"].tolist()]}
        output = self._model.make_output_human_readable(output)
        if "tags" not in output:
            raise UserError('The "xslot" predictor needs a model that outputs "tags" or "probs".')
        tags = [
            [OUTSIDE if tag.endswith(UNSEEN) else tag for tag in row[: len(each["words"])]]
            for row, each in zip(output["tags"], batch["metadata"], strict=True)
        ]
        if "logits" not in output:
            slots = [[Slot(*span, None) for span in tags_to_spans(row)] for row in tags]
            return {"tags": tags, "slots": slots}
        decoded: dict[str, Any] = {"tags": tags}
        for rows in self._scheme.row_blocks(len(tags), n_best):
            for key, values in self._with_confidences(
                output["logits"][rows], tags[rows], n_best
            ).items():
                decoded.setdefault(key, []).extend(values)
        return decoded

    def _ranked(self, probabilities: list[float]) -> list[tuple[str, float]]:
        pairs = [
            pair for pair in zip(self._labels, probabilities, strict=True) if pair[0] != UNSEEN
        ]
        return sorted(pairs, key=lambda pair: -pair[1])

    def _with_confidences(
        self, logits: torch.Tensor, tags: list[list[str]], n_best: int
    ) -> dict[str, Any]:
        _, length, size = logits.shape
        index = {label: position for position, label in enumerate(self._labels)}
        rows = [[index[tag] for tag in row] + [-1] * (length - len(row)) for row in tags]
        paths = torch.tensor(rows, device=logits.device)
        crf, zeros = getattr(self._model, "crf", None), logits.new_zeros(size, size)
        chain = LinearChain(
            logits,
            paths >= 0,
            getattr(crf, "transitions", zeros),
            getattr(crf, "start_transitions", zeros[0]),
            getattr(crf, "end_transitions", zeros[0]),
        )
        slots = {"slots": self._scheme.to(logits.device).slots(chain, paths.clamp(min=0), tags)}
        return slots | ({"sequences": self._scheme.sequences(chain, n_best)} if n_best > 1 else {})
