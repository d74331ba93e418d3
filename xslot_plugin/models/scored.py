from typing import Any

import torch.distributed as dist
from allennlp.common.util import is_distributed
from allennlp.data import TextFieldTensors, Vocabulary
from allennlp.models import Model
from allennlp.nn import RegularizerApplicator

from xslot.errors import UserError
from xslot.files.store import open_store
from xslot.inference.prediction import Prediction
from xslot.text.languages import closest_language
from xslot_plugin.data.indexers.word_indexer import known_languages
from xslot_plugin.data.readers import Metadata
from xslot_plugin.metrics.outcomes import Outcome
from xslot_plugin.metrics.scores import Scores


class ScoredModel(Model):
    """A model that gives a `Prediction` for each utterance, and reports our metrics."""

    default_predictor = "xslot"

    def __init__(
        self,
        vocab: Vocabulary,
        regularizer: RegularizerApplicator | None,
        serialization_dir: str | None,
    ) -> None:
        super().__init__(vocab, regularizer, serialization_dir)
        if serialization_dir is not None:
            open_store(serialization_dir)
        self.languages = known_languages(vocab)
        self._scores = Scores()
        self._vocab_sizes = {name: vocab.get_vocab_size(name) for name in vocab.get_namespaces()}

    def predict(
        self, tokens: TextFieldTensors, metadata: list[Metadata], n_best: int = 1
    ) -> list[Prediction]:
        raise NotImplementedError

    def score(self, predictions: list[Prediction]) -> None:
        for prediction in predictions:
            language = prediction.utterance.language
            known = closest_language(language, self.languages)
            self._scores.add(Outcome(prediction), known or language)

    def make_output_human_readable(self, output_dict: dict[str, Any]) -> dict[str, Any]:
        """Adds the `tags` that stock predictors look for."""
        predictions = output_dict.get("predictions", ())
        return output_dict | {"tags": [each.to_json()["tags"] for each in predictions]}

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        scores = self._scores
        if reset:
            self._scores = Scores()
            if is_distributed():
                gathered: list[Any] = [None] * dist.get_world_size()
                dist.all_gather_object(gathered, scores)
                scores = Scores()
                for each in gathered:
                    scores.merge(each)
        return scores.metrics()

    def extend_embedder_vocab(
        self, embedding_sources_mapping: dict[str, str] | None = None
    ) -> None:
        if any(self.vocab.get_vocab_size(name) > size for name, size in self._vocab_sizes.items()):
            raise UserError(
                "An xslot model's vocabulary cannot be extended. It has no need of "
                "--extend-vocab: unseen words keep their vectors, and unseen labels are misses."
            )
