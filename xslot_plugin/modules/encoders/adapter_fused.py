"""Shared and language-specific columns of encoders (He et al. 2020, section III-D)."""

from typing import Any, NamedTuple

import torch
from allennlp.common import Lazy
from allennlp.data import Vocabulary
from allennlp.modules import Seq2SeqEncoder
from torch import Tensor, nn

from xslot.errors import UserError
from xslot.text.languages import normalize_language
from xslot_plugin.data.indexers.word_indexer import known_languages
from xslot_plugin.modules.building import build
from xslot_plugin.modules.encoders.adapters import Adapter
from xslot_plugin.modules.encoders.directions import mask_or_all
from xslot_plugin.modules.routes import SHARED, from_channels

Layers = list[Lazy[Seq2SeqEncoder]]

MAX_LANGUAGES = 64  # At the published size, each column takes over 100 MB in training.


def check_language_count(count: int) -> None:
    if count > MAX_LANGUAGES:
        raise UserError(
            f"The data has {count:,} languages, and the adversarial model holds up to "
            f"{MAX_LANGUAGES}. Check the language codes, or use the fast or accurate recipe."
        )


class Encoded(NamedTuple):
    features: Tensor
    shared: Tensor  # The shared column's output alone
    routes: Tensor | None  # The route that each utterance took


class LanguageColumn(nn.Module):
    """One language's layers, with an adapter at the input and after each of them."""

    layers: Any
    adapters: Any

    def __init__(
        self,
        layers: Layers,
        adapter: Lazy[Adapter],
        input_dim: int,
        shared_dims: list[int],
        dropout: float,
    ) -> None:
        super().__init__()
        if len(layers) + 1 != len(shared_dims):
            raise UserError(
                f"A language's column has {len(layers)} layers, but the shared column has "
                f"{len(shared_dims) - 1}. They need as many."
            )
        self.dropout = nn.Dropout(dropout)
        self.layers = nn.ModuleList()
        self.adapters = nn.ModuleList()
        for layer, shared_dim in zip([*layers, None], shared_dims, strict=True):
            self.adapters.append(adapter.construct(specific_dim=input_dim, shared_dim=shared_dim))
            if layer is not None:
                self.layers.append(build(layer, self.adapters[-1].output_dim))
                input_dim = self.layers[-1].get_output_dim()

    def forward(self, inputs: Tensor, shared_states: list[Tensor], mask: Tensor) -> Tensor:
        features = self.adapters[0](inputs, shared_states[0])
        for depth, layer in enumerate(self.layers, start=1):
            features = layer(self.dropout(features) if depth > 1 else features, mask)
            features = self.adapters[depth](features, shared_states[depth])
        return features


@Seq2SeqEncoder.register("xslot_adapter_fused")
class AdapterFusedEncoder(Seq2SeqEncoder):
    """Reads the output of `xslot_columns`, and has a column for each language of the vocabulary.

    Columns have `layers`, unless `specific_layers`, or `language_layers` for one language, says
    otherwise. In training a share `shared_rate` of utterances takes the shared route, so that
    whatever follows learns to work from shared features alone. `shared_languages` get no column,
    and always take that route.
    """

    column_route: Tensor
    shared: Any
    columns: Any

    def __init__(
        self,
        vocab: Vocabulary,
        shared_dim: int,
        specific_dim: int,
        layers: Layers,
        specific_layers: Layers | None = None,
        language_layers: dict[str, Layers] | None = None,
        adapter: Lazy[Adapter] = Lazy(Adapter),  # noqa: B008
        dropout: float = 0.0,
        shared_rate: float = 0.2,
        shared_languages: list[str] | None = None,
    ) -> None:
        super().__init__()
        if not 0 < shared_rate < 1:
            raise UserError(f'"shared_rate" is {shared_rate}: at 0 or 1, a route is never trained.')
        languages = known_languages(vocab)
        check_language_count(len(languages))
        own = {normalize_language(code): each for code, each in (language_layers or {}).items()}
        if unknown := own.keys() - set(languages):
            raise UserError(f'"language_layers" names {unknown}, but the data has {languages}.')
        self._input_dims = [shared_dim, specific_dim, len(languages)]
        self._shared_rate = shared_rate
        self.dropout = nn.Dropout(dropout)
        self.shared = nn.ModuleList()
        dims = [shared_dim]
        for layer in layers:
            self.shared.append(build(layer, dims[-1]))
            dims.append(self.shared[-1].get_output_dim())
        self.columns = nn.ModuleDict()
        without_column = set(map(normalize_language, shared_languages or ()))
        self._column_routes = []
        for route, language in enumerate(languages, start=1):
            if language in without_column:
                continue
            self._column_routes.append(route)
            column = own.get(language, specific_layers or layers)
            # A bare code could clash with a method of Module, as Tongan's "to" does.
            self.columns[f"for_{language}"] = LanguageColumn(
                column, adapter, specific_dim, dims, dropout
            )
        # For each route, itself if it has a column, and else the shared one.
        own_routes = [r if r in self._column_routes else SHARED for r in range(1 + len(languages))]
        self.register_buffer("column_route", torch.tensor(own_routes), persistent=False)
        tops = [column.adapters[-1] for column in self.columns.values()]
        sizes = {top.without_specific(torch.zeros(dims[-1])).numel() for top in tops}
        if len(sizes) > 1:
            raise UserError(f"The columns' outputs have the sizes {sizes}. They need one size.")
        self._output_dim = sizes.pop() if sizes else dims[-1]

    def get_input_dim(self) -> int:
        return sum(self._input_dims)

    def get_output_dim(self) -> int:
        return self._output_dim

    def get_shared_dim(self) -> int:
        return self.shared[-1].get_output_dim()

    def is_bidirectional(self) -> bool:
        return all(layer.is_bidirectional() for layer in self.shared)

    def forward(self, inputs: Tensor, mask: Tensor | None = None) -> Tensor:
        return self.encode(inputs, mask_or_all(inputs, mask)).features

    def encode(self, inputs: Tensor, mask: Tensor) -> Encoded:
        shared, specific, channels = inputs.split(self._input_dims, dim=-1)
        routes = from_channels(channels)
        routes = self.column_route[routes]
        if self.training:
            hidden = torch.rand(routes.shape, device=routes.device) < self._shared_rate
            routes = routes.masked_fill(hidden, SHARED)
        states = [shared]
        for depth, layer in enumerate(self.shared):
            states.append(layer(self.dropout(states[-1]) if depth else states[-1], mask))
        features = states[-1]
        for route, column in zip(self._column_routes, self.columns.values(), strict=True):
            if route == self._column_routes[0]:
                features = column.adapters[-1].without_specific(features)
            is_own = routes == route
            if not is_own.is_cpu:  # Picking rows would make the host wait for the device.
                own = column(specific, states, mask)
            elif torch.jit.is_tracing() or is_own.any():
                own = _on_rows(column, is_own, specific, states, mask)
            else:
                continue
            features = torch.where(is_own[:, None, None], own.to(features.dtype), features)
        return Encoded(features, states[-1], routes)


def _on_rows(
    column: nn.Module, chosen: Tensor, inputs: Tensor, states: list[Tensor], mask: Tensor
) -> Tensor:
    """Runs a column on the chosen rows, and puts them in their places. The others hold anything."""
    if torch.jit.is_tracing():  # A trace cannot skip a column, and its LSTM needs a row.
        chosen = chosen | (torch.arange(chosen.size(0)) == chosen.long().argmax())
    rows = chosen.nonzero()[:, 0]
    own_inputs, own_mask, *own = (each.index_select(0, rows) for each in (inputs, mask, *states))
    return column(own_inputs, own, own_mask).index_select(
        0, (chosen.long().cumsum(0) - 1).clamp(min=0)
    )
