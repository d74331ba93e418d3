"""Tells whether two rows are worded alike."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from xslot.files.atomic import atomic_write
from xslot.text.tokens import normalize_word

_FILE = "training-rows.npy"
_PUNCTUATION = re.compile(r"""[\s.,;:!?¿¡…'"’“”()\-。、]""")


def wording(text: str) -> str:
    """Reduces a text to what is left without its case, spacing and punctuation."""
    return _PUNCTUATION.sub("", normalize_word(text))


def wording_digest(text: str) -> int:
    """Gives a 64-bit number that depends on nothing but the text's wording."""
    return int.from_bytes(hashlib.blake2b(wording(text).encode(), digest_size=8).digest())


class RowDigests:
    """Recognises a set of texts, without holding them or their order."""

    def __init__(self, digests: np.ndarray) -> None:
        self._digests = digests

    @classmethod
    def of(cls, texts: Iterable[str]) -> RowDigests:
        return cls(np.unique(np.fromiter(map(wording_digest, texts), np.uint64)))

    @classmethod
    def load(cls, store: Path) -> RowDigests | None:
        return cls(np.load(store / _FILE)) if (store / _FILE).exists() else None

    def add_to(self, store: Path) -> None:
        """Saves these digests together with those that the folder has already."""
        earlier = self.load(store) or self
        with atomic_write(store / _FILE) as draft, draft.open("wb") as file:
            np.save(file, np.union1d(self._digests, earlier._digests))

    def __contains__(self, text: str) -> bool:
        digest = np.uint64(wording_digest(text))
        place = self._digests.searchsorted(digest)
        return bool(place < len(self._digests) and self._digests[place] == digest)
