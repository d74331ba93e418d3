import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from allennlp.modules import TokenEmbedder
from torch import Tensor, nn

from xslot.errors import UserError
from xslot.features.windows import Frame, plan_windows
from xslot.files.licences import copy_licence
from xslot.files.store import stored, weights_follow
from xslot_plugin.data.pretrained import load_encoder, load_pretrained
from xslot_plugin.modules.embedders.table import FrozenEmbedding

if TYPE_CHECKING:  # It is slow to import.
    from transformers import PreTrainedModel, PreTrainedTokenizerBase

# Encoders known to take a mask of pairs, and whether their positions start after padding's id.
TAKES_PAIR_MASKS = {"bert": False, "roberta": True, "xlm-roberta": True, "camembert": True}


@TokenEmbedder.register("xslot_transformer")
class TransformerEmbedder(TokenEmbedder):
    """A Hugging Face encoder, averaged over each word's pieces.

    Longer input than `window` pieces is read in windows that overlap by half, and each piece is
    taken from the window in which it lies nearest the middle. `freeze` keeps the embeddings, and
    that share of the layers, as they are. `settings` change the encoder's config.
    `store_embeddings` keeps them frozen in a half-precision file, which no checkpoint repeats.
    """

    def __init__(
        self,
        model_name: str,
        window: int = 128,
        train_parameters: bool = True,
        freeze: float | None = None,
        settings: dict[str, Any] | None = None,
        store_embeddings: bool = False,
        serialization_dir: str | None = None,
    ) -> None:
        super().__init__()

        def write(folder: Path) -> None:
            load_pretrained("AutoConfig", model_name).save_pretrained(folder)
            tokenizer = load_pretrained("AutoTokenizer", model_name)
            (folder / "frame.json").write_text(json.dumps(_frame(tokenizer)))
            copy_licence(Path(model_name, "config.json"), folder / "config.json")

        with stored(serialization_dir, "encoder", model_name, write) as folder:
            self.frame = Frame._make([*json.loads((folder / "frame.json").read_text()), window])
            config = load_pretrained("AutoConfig", str(folder))
        config.update(settings or {})
        if not 4 <= window <= getattr(config, "max_position_embeddings", window + 4) - 4:
            raise UserError(f'"window" is {window}, which {model_name} cannot take.')
        # Where an archive's weights follow, the pretrained ones need not be at hand.
        is_pretrained = not weights_follow(serialization_dir)
        if (
            store_embeddings and not is_pretrained
        ):  # A large table is slow to fill, and is replaced.
            config.vocab_size = 1 + max(self.frame.padding, config.pad_token_id or 0)
        self.model = load_encoder(model_name, config, pretrained=is_pretrained)
        if store_embeddings:
            self._store_embeddings(model_name, serialization_dir)
        self.model.requires_grad_(train_parameters)
        if freeze is not None:
            _freeze_bottom(self.model, freeze)

    def _store_embeddings(self, model_name: str, serialization_dir: str | None) -> None:
        def write(folder: Path) -> None:
            weight = self.model.get_input_embeddings().weight
            np.save(folder / "table.npy", weight.detach().half().numpy())

        with stored(serialization_dir, "embeddings", model_name, write) as folder:
            table = np.load(folder / "table.npy", mmap_mode="c")
        self.model.set_input_embeddings(FrozenEmbedding(table))

    def get_output_dim(self) -> int:
        return self.model.config.hidden_size

    def plan(self, ids: Tensor) -> dict[str, Tensor]:
        """Lays the pieces out in windows, on the host."""
        windows = plan_windows(ids.numpy(force=True), self.frame)
        return {name: torch.from_numpy(each) for name, each in windows._asdict().items()}

    def forward(
        self,
        token_ids: Tensor,
        language: Tensor,
        ids: Tensor,
        windows: Tensor | None = None,
        attended: Tensor | None = None,
        places: Tensor | None = None,
    ) -> Tensor:
        """Shape: from `ids` of (batch, words, pieces) to (batch, words, dim)

        The last three are those of `plan`, if it has been called already.
        """
        if windows is None or attended is None or places is None:
            windows, attended, places = (each.to(ids.device) for each in self.plan(ids).values())
        states = self._hidden_states(windows, attended).transpose(0, 1).flatten(0, 1)
        real = (places >= 0).to(states.dtype)
        pieces = nn.functional.embedding(places.clamp(min=0), states) * real[..., None]
        return pieces.sum(dim=2) / real.sum(dim=2, keepdim=True).clamp(min=1)

    def _hidden_states(self, ids: Tensor, mask: Tensor) -> Tensor:
        """Shape: from (windows, pieces) to (windows, pieces, dim)"""
        if self.model.config.model_type in TAKES_PAIR_MASKS:
            # The model would read a mask of tokens, and so make the host wait for the device.
            mask = attention_bias(mask[:, None, None] == 0)
        return self.model(input_ids=ids, attention_mask=mask).last_hidden_state


def attention_bias(hidden: Tensor) -> Tensor:
    """Turns a mask of the pairs that must not attend into what is added to their scores."""
    device = hidden.device.type
    is_cast = torch.amp.is_autocast_available(device) and torch.is_autocast_enabled(device)
    return hidden.to(torch.get_autocast_dtype(device) if is_cast else torch.float32) * -1e9


def _freeze_bottom(model: PreTrainedModel, share: float) -> None:
    depth = model.config.num_hidden_layers
    stacks = (each for each in model.modules() if isinstance(each, nn.ModuleList))
    layers = next((list(stack) for stack in stacks if len(stack) == depth), [])
    embeddings = getattr(model, "embeddings", model.get_input_embeddings())
    for part in (embeddings, *layers[: round(share * depth)]):
        part.requires_grad_(False)


def _frame(tokenizer: PreTrainedTokenizerBase) -> tuple[list[int], list[int], int]:
    """Gives the special tokens before a text, those after it, and the padding token."""
    encoded = tokenizer("a", return_special_tokens_mask=True)
    ids, special = encoded["input_ids"], encoded["special_tokens_mask"]
    end = len(ids) - special[::-1].index(0)
    return ids[: special.index(0)], ids[end:], tokenizer.pad_token_id or 0
