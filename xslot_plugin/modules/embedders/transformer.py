import json
from pathlib import Path
from typing import TYPE_CHECKING, Any, Optional

import numpy as np
import torch
from allennlp.modules import TokenEmbedder
from torch import Tensor, nn

from xslot.errors import UserError
from xslot.files.licences import copy_licence
from xslot.files.store import stored, weights_follow
from xslot_plugin.data.pretrained import load_encoder, load_pretrained
from xslot_plugin.modules.embedders.table import FrozenEmbedding

if TYPE_CHECKING:  # It is slow to import.
    from transformers import PreTrainedModel, PreTrainedTokenizerBase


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
        freeze: Optional[float] = None,
        settings: Optional[dict[str, Any]] = None,
        store_embeddings: bool = False,
        serialization_dir: Optional[str] = None,
    ) -> None:
        super().__init__()

        def write(folder: Path) -> None:
            load_pretrained("AutoConfig", model_name).save_pretrained(folder)
            tokenizer = load_pretrained("AutoTokenizer", model_name)
            (folder / "frame.json").write_text(json.dumps(_frame(tokenizer)))
            copy_licence(Path(model_name, "config.json"), folder / "config.json")

        with stored(serialization_dir, "encoder", model_name, write) as folder:
            self._before, self._after, self._padding = json.loads(
                (folder / "frame.json").read_text()
            )
            config = load_pretrained("AutoConfig", str(folder))
        config.update(settings or {})
        if not 4 <= window <= getattr(config, "max_position_embeddings", window + 4) - 4:
            raise UserError(f'"window" is {window}, which {model_name} cannot take.')
        # Where an archive's weights follow, the pretrained ones need not be at hand.
        is_pretrained = not weights_follow(serialization_dir)
        if (
            store_embeddings and not is_pretrained
        ):  # A large table is slow to fill, and is replaced.
            config.vocab_size = 1 + max(self._padding, config.pad_token_id or 0)
        self.model = load_encoder(model_name, config, pretrained=is_pretrained)
        if store_embeddings:
            self._store_embeddings(model_name, serialization_dir)
        self.model.requires_grad_(train_parameters)
        if freeze is not None:
            _freeze_bottom(self.model, freeze)
        self._window = window

    def _store_embeddings(self, model_name: str, serialization_dir: str | None) -> None:
        def write(folder: Path) -> None:
            weight = self.model.get_input_embeddings().weight
            np.save(folder / "table.npy", weight.detach().half().numpy())

        with stored(serialization_dir, "embeddings", model_name, write) as folder:
            table = np.load(folder / "table.npy", mmap_mode="c")
        self.model.set_input_embeddings(FrozenEmbedding(table))

    def get_output_dim(self) -> int:
        return self.model.config.hidden_size

    def forward(self, token_ids: Tensor, language: Tensor, ids: Tensor) -> Tensor:
        """Shape: from `ids` of (batch, words, pieces) to (batch, words, dim)"""
        batch, words, _ = ids.shape
        rows, word_of_piece, _ = ids.nonzero(as_tuple=True)
        counts = (ids != 0).sum(dim=-1)
        states = self._encode(ids[ids != 0] - 1, rows, counts.sum(dim=1))
        summed = states.new_zeros(batch * words, states.size(-1))
        summed = summed.index_add(0, rows * words + word_of_piece, states)
        return summed.view(batch, words, -1) / counts.clamp(min=1)[..., None]

    def _encode(self, pieces: Tensor, rows: Tensor, lengths: Tensor) -> Tensor:
        """Encodes the pieces of all rows, which lie end to end. Shape: (pieces, dim)"""
        stride = self._window // 2
        windows_of_row = 1 + (lengths - self._window + stride - 1).clamp(min=0) // stride
        first_window = windows_of_row.cumsum(0) - windows_of_row
        first_piece = lengths.cumsum(0) - lengths
        row = torch.repeat_interleave(windows_of_row)
        start = (torch.arange(len(row), device=row.device) - first_window[row]) * stride
        sizes = (lengths[row] - start).clamp(max=self._window)
        states = self._encode_windows(pieces, first_piece[row] + start, sizes)
        position = torch.arange(len(pieces), device=rows.device) - first_piece[rows]
        nearest = (
            ((position - stride // 2) // stride).clamp(min=0).minimum(windows_of_row[rows] - 1)
        )
        return states[first_window[rows] + nearest, position - nearest * stride + len(self._before)]

    def _encode_windows(self, pieces: Tensor, starts: Tensor, sizes: Tensor) -> Tensor:
        offsets = torch.arange(int(sizes.max()) + len(self._after), device=pieces.device)
        # One table holds the pieces, then the closing special tokens, then padding.
        table = torch.cat([pieces, pieces.new_tensor([*self._after, self._padding])])
        beyond = offsets - sizes[:, None]
        closing = len(pieces) + beyond.clamp(max=len(self._after))
        body = table[torch.where(beyond < 0, starts[:, None] + offsets, closing)]
        opening = pieces.new_tensor(self._before).expand(len(body), -1)
        mask = torch.cat([torch.ones_like(opening), (beyond < len(self._after)).long()], dim=1)
        return self._hidden_states(torch.cat([opening, body], dim=1), mask)

    def _hidden_states(self, ids: Tensor, mask: Tensor) -> Tensor:
        """Shape: from (windows, pieces) to (windows, pieces, dim)"""
        return self.model(input_ids=ids, attention_mask=mask).last_hidden_state


def _freeze_bottom(model: "PreTrainedModel", share: float) -> None:
    depth = model.config.num_hidden_layers
    stacks = (each for each in model.modules() if isinstance(each, nn.ModuleList))
    layers = next((list(stack) for stack in stacks if len(stack) == depth), [])
    embeddings = getattr(model, "embeddings", model.get_input_embeddings())
    for part in (embeddings, *layers[: round(share * depth)]):
        part.requires_grad_(False)


def _frame(tokenizer: "PreTrainedTokenizerBase") -> tuple[list[int], list[int], int]:
    """Gives the special tokens before a text, those after it, and the padding token."""
    encoded = tokenizer("a", return_special_tokens_mask=True)
    ids, special = encoded["input_ids"], encoded["special_tokens_mask"]
    end = len(ids) - special[::-1].index(0)
    return ids[: special.index(0)], ids[end:], tokenizer.pad_token_id or 0
