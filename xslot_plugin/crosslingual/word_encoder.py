"""Aligned vectors for single words, from a multilingual Hugging Face encoder."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from more_itertools import chunked
from tqdm import tqdm

from xslot.features.batching import padded
from xslot.features.subwords import capitalised
from xslot.text.tokens import normalize_word
from xslot_plugin.data.pretrained import DEFAULT_ENCODER, load_encoder, load_pretrained
from xslot_plugin.modules.cpu.accelerate import accelerate
from xslot_plugin.modules.cpu.transformer import can_pack, encode_packed
from xslot_plugin.modules.heads.prototypes import sentence_vectors

_REFERENCE_WORDS = 2000
_MAX_PIECES = 32


class WordEncoder:
    """Encodes each word alone, averages its pieces, then centres and normalises the result.

    The centre comes from the encoder's own vocabulary. So a word's vector does not depend on
    the other words, and files from separate runs share one space.
    """

    def __init__(self, name: str = DEFAULT_ENCODER) -> None:
        self.tokenizer = load_pretrained("AutoTokenizer", name)
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        self._model = load_encoder(name).to(self._device).eval()
        accelerate(self._model)
        size = len(self.tokenizer)
        sample = range(0, size, max(size // _REFERENCE_WORDS, 1))
        self._centre = self._pooled([self.tokenizer.decode([each]) for each in sample]).mean(dim=0)

    def __call__(self, words: Sequence[str]) -> np.ndarray:
        return torch.nn.functional.normalize(self._pooled(words) - self._centre).numpy()

    def recased(self, texts: Sequence[str]) -> list[str]:
        """Capitalises each text that then has fewer pieces, as `restore_case` does."""
        return [text for text, _ in self._recased(texts)]

    def whole_words(self, pick: Callable[[list[str]], list[str]] = list) -> list[str]:
        """Gives the lower-case words that are one piece, of those that `pick` keeps."""
        backend = self.tokenizer.backend_tokenizer
        words = pick([backend.decode([n]).strip() for n in range(len(self.tokenizer))])
        words = list(dict.fromkeys(word for word in words if word == normalize_word(word)))
        return [word for word, ids in zip(words, self._pieces(words), strict=True) if len(ids) == 1]

    @torch.no_grad()
    def without_context(self, words: Sequence[str]) -> np.ndarray:
        """Averages the input embeddings of each recased word's pieces, with no layer run."""
        pieces = [ids for _, ids in self._recased(words)]
        ids = torch.tensor([piece for each in pieces for piece in each], dtype=torch.long)
        starts = torch.tensor([0, *map(len, pieces)]).cumsum(0)[:-1]
        table = self._model.get_input_embeddings().weight.cpu()
        return torch.nn.functional.embedding_bag(ids, table, starts).float().numpy()

    def _recased(self, texts: Sequence[str]) -> list[tuple[str, list[int]]]:
        found = list(zip(texts, self._pieces(texts), strict=True))
        others = {n: capitalised(text) for n, (text, ids) in enumerate(found) if len(ids) > 1}
        others = {n: other for n, other in others.items() if other != texts[n]}
        for (n, other), ids in zip(others.items(), self._pieces([*others.values()]), strict=True):
            if len(ids) < len(found[n][1]):
                found[n] = other, ids
        return found

    def _pieces(self, words: Sequence[str]) -> list[list[int]]:
        spaced = [f" {word}" for word in words]
        backend = self.tokenizer.backend_tokenizer
        return [each.ids for each in backend.encode_batch_fast(spaced, add_special_tokens=False)]

    @torch.no_grad()
    def _pooled(self, words: Sequence[str]) -> torch.Tensor:
        pieces = self.tokenizer(list(words), truncation=True, max_length=_MAX_PIECES)["input_ids"]
        order = sorted(range(len(words)), key=lambda index: len(pieces[index]))
        pooled = torch.empty(len(words), self._model.config.hidden_size)
        for rows in tqdm(
            list(chunked(order, 256)), "Encoding", leave=False, delay=20, disable=None
        ):
            ids = torch.from_numpy(padded([pieces[row] for row in rows]))
            mask = torch.arange(ids.size(1)) < torch.tensor([[len(pieces[row])] for row in rows])
            ids, mask = ids.to(self._device), mask.to(self._device)
            if can_pack(self._model, ids):
                states = encode_packed(self._model, ids, mask)
            else:
                states = self._model(input_ids=ids, attention_mask=mask.long()).last_hidden_state
            pooled[rows] = sentence_vectors(states, mask).cpu()
        return pooled
