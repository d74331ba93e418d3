"""What each row of a parameter stands for: a word, a character, a label or a language."""

from collections.abc import Sequence

from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.modules import Embedding
from torch import nn

from xslot.errors import UserError
from xslot_plugin.modules.discriminator import LanguageDiscriminator
from xslot_plugin.modules.embedders.gazetteer import GazetteerEmbedder
from xslot_plugin.modules.embedders.table import KnownEmbedding
from xslot_plugin.modules.heads.intents import SoftmaxIntentHead
from xslot_plugin.modules.heads.prototypes import PrototypeHead
from xslot_plugin.modules.heads.slot_prior import SlotPrior
from xslot_plugin.modules.heads.slots import SlotHead, TagFactors

Axes = list[Sequence[str] | None]  # For each axis, the names along it, if it has any.


def named_axes(model: Model) -> dict[str, Axes]:
    return {
        f"{path}.{name}": axes
        for path, module in model.named_modules()
        for name, axes in _axes_of(module, model.vocab).items()
    }


def _axes_of(module: nn.Module, vocab: Vocabulary) -> dict[str, Axes]:
    def entries(namespace: str) -> list[str]:
        return list(vocab.get_index_to_token_vocabulary(namespace).values())

    def output_layer(name: str, labels: Sequence[str]) -> dict[str, Axes]:
        return {f"{name}.weight": [labels, None], f"{name}.bias": [labels]}

    match module:
        case KnownEmbedding():
            return {"weight": [entries(module.namespace), None]}
        case Embedding():
            if module._vocab_namespace is None:
                raise UserError('To be transferred, an "embedding" needs its "vocab_namespace".')
            return {"weight": [entries(module._vocab_namespace), None]}
        case GazetteerEmbedder():
            return {"embedding.weight": [module.feature_names, None]}
        case PrototypeHead():
            return {"prototypes": [module.intents, None]}
        case TagFactors():
            return {"weight": [module.names, None]}
        case SlotPrior():
            return {"counts": [module.intents, module.tags]}
        case SoftmaxIntentHead():
            return output_layer("output", module.intents)
        case LanguageDiscriminator():
            return output_layer("output", module.languages)
        case SlotHead():
            routes, tags = module.routes, module.tags
            return {
                "weight": [routes, tags, None],
                "bias": [routes, tags],
                "crf.transitions": [routes, tags, tags],
                "crf.start": [routes, tags],
                "crf.end": [routes, tags],
            }
    return {}
