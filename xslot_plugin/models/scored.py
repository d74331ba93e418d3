from typing import Any

import torch.distributed as dist
from allennlp.common.util import is_distributed
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.nn import RegularizerApplicator

from xslot_plugin.data.errors import UserError
from xslot_plugin.data.indexers.word_indexer import known_languages
from xslot_plugin.data.languages import closest_language
from xslot_plugin.data.store import open_store
from xslot_plugin.metrics.scores import Scores


class ScoredModel(Model):
    """A model whose output has `tags` and `slots`, or `intents`, and which reports our metrics."""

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

    def score(self, output: dict[str, Any], metadata: list[dict[str, Any]] | None) -> None:
        for row, each in enumerate(metadata or ()):
            if "utterance" not in each:
                raise UserError('An "xslot" model needs one of the "xslot" dataset readers.')
            gold = each["utterance"]
            tags = output["tags"][row] if "tags" in output else None
            intent = output["intents"][row][0][0] if "intents" in output else None
            language = closest_language(gold.language, self.languages) or gold.language
            self._scores.add(gold, tags, intent, language)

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

    def extend_embedder_vocab(self, embedding_sources_mapping: Any = None) -> None:
        if any(self.vocab.get_vocab_size(name) > size for name, size in self._vocab_sizes.items()):
            raise UserError(
                "An xslot model's vocabulary cannot be extended. It has no need of "
                "--extend-vocab: unseen words keep their vectors, and unseen labels are misses."
            )
