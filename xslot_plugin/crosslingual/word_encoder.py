"""Aligned vectors for single words, from a multilingual Hugging Face encoder."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from more_itertools import chunked
from tqdm import tqdm

from xslot.features.subwords import capitalised
from xslot.text.tokens import normalize_word
from xslot_plugin.data.pretrained import DEFAULT_ENCODER, load_encoder, load_pretrained
from xslot_plugin.modules.cpu.accelerate import accelerate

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
        others = list(map(capitalised, texts))
        rows = zip(texts, others, self._pieces(texts), self._pieces(others), strict=True)
        return [new if len(fewer) < len(own) else old for old, new, own, fewer in rows]

    @cached_property
    def whole_words(self) -> list[str]:
        """Gives the lower-case words that are one piece."""
        backend = self.tokenizer.backend_tokenizer
        words = [
            each.strip() for each in backend.decode_batch([[n] for n in range(len(self.tokenizer))])
        ]
        words = list(dict.fromkeys(word for word in words if word == normalize_word(word)))
        return [word for word, ids in zip(words, self._pieces(words), strict=True) if len(ids) == 1]

    @torch.no_grad()
    def without_context(self, words: Sequence[str]) -> np.ndarray:
        """Averages the input embeddings of each word's pieces, without running the model."""
        pieces = self._pieces(words)
        ids = torch.tensor([piece for each in pieces for piece in each], dtype=torch.long)
        starts = torch.tensor([0, *map(len, pieces)]).cumsum(0)[:-1]
        table = self._model.get_input_embeddings().weight.cpu()
        return torch.nn.functional.embedding_bag(ids, table, starts).float().numpy()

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
            inputs = {"input_ids": [pieces[row] for row in rows]}
            batch = self.tokenizer.pad(inputs, return_tensors="pt").to(self._device)
            mask = batch["attention_mask"][..., None]
            states = self._model(**batch).last_hidden_state
            pooled[rows] = ((states * mask).sum(dim=1) / mask.sum(dim=1)).float().cpu()
        return pooled
