"""A Unigram tokenizer's vocabulary, read from disk only as far as a word needs it.

Loading 250,000 pieces takes `tokenizers` a second and 250 MB. But only the pieces that occur in a
word can split it, so a model of just those gives the same result.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer
from tokenizers.models import Unigram

_FILES = ("pieces.npy", "scores.npy", "ids.npy")


class PieceTable:
    """Reads what `write_piece_table` saved."""

    def __init__(self, folder: Path) -> None:
        self._pieces, self._scores, self._ids = (
            np.asarray(np.load(folder / name, mmap_mode="r")) for name in _FILES
        )
        settings = json.loads((folder / "unigram.json").read_bytes())
        self._unknown, self._longest = settings["unknown"], settings["longest"]

    def narrow(self, tokenizer: Tokenizer, text: str) -> list[int]:
        """Gives `tokenizer` a model for `text`, and returns the true id of each of its pieces."""
        if tokenizer.normalizer is not None:
            text = tokenizer.normalizer.normalize_str(text)
        parts = {
            word[start:end].encode()
            for word, _ in tokenizer.pre_tokenizer.pre_tokenize_str(text)
            for start in range(len(word))
            for end in range(start + 1, min(start + self._longest, len(word)) + 1)
        }
        wanted = np.array(
            [each for each in parts if len(each) <= self._pieces.itemsize], self._pieces.dtype
        )
        rows = self._pieces.searchsorted(wanted).clip(max=len(self._pieces) - 1)
        rows = np.unique(rows[self._pieces[rows] == wanted])
        pieces = map(bytes.decode, self._pieces[rows].tolist())
        unknown_id, lowest_score = self._unknown  # An unknown character scores by the lowest.
        scored = zip(pieces, self._scores[rows].tolist(), strict=True)
        tokenizer.model = Unigram([("\0\0unknown", lowest_score), *scored], 0, False)
        return [unknown_id, *self._ids[rows].tolist()]


def is_plain_unigram(tokenizer: dict[str, Any]) -> bool:
    model = tokenizer["model"]
    return (
        model["type"] == "Unigram"
        and model.get("unk_id") is not None
        and not model.get("byte_fallback")
        and tokenizer["pre_tokenizer"] is not None
        and all(each["special"] for each in tokenizer["added_tokens"])
    )


def write_piece_table(folder: Path, tokenizer: dict[str, Any], kept: list[int]) -> bytes:
    """Saves the `kept` pieces, numbered anew, and gives the tokenizer's JSON without any."""
    model = tokenizer["model"]
    entries = {model["vocab"][old][0].encode(): (old, new) for new, old in enumerate(kept)}
    pieces = sorted(entries)
    scores = [float(model["vocab"][entries[piece][0]][1]) for piece in pieces]
    ids = np.array([entries[piece][1] for piece in pieces], np.int32)
    for name, values in zip(_FILES, (pieces, scores, ids), strict=True):
        np.save(folder / name, np.asarray(values))
    unknown = kept.index(model["unk_id"]), min(score for _, score in model["vocab"])
    longest = max(len(piece.decode()) for piece in pieces)
    (folder / "unigram.json").write_text(json.dumps({"unknown": unknown, "longest": longest}))
    empty = model | {"vocab": [["\0\0unknown", 0]], "unk_id": 0}
    return json.dumps(
        tokenizer | {"model": empty, "added_tokens": [], "post_processor": None}
    ).encode()
