"""Reads and writes word vectors in the text format of MUSE, fastText and GloVe."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np
from more_itertools import chunked

from xslot.errors import UserError
from xslot.files.atomic import atomic_write, write_once
from xslot.files.overwriting import file_digest
from xslot.files.text import (
    encoding_advice,
    has_undecoded_bytes,
    is_mostly_undecoded,
    line_blocks,
    open_text,
)

_CACHED_FROM_BYTES = 16 << 20  # Smaller files parse in a fraction of a second.
_Row = tuple[int, str, str]  # Line number, word, numbers


def read_vectors(
    path: Path, cache: Path, max_words: int | None = None, encoding: str | None = None
) -> tuple[list[str], np.ndarray]:
    """Reads a file's words and vectors. A large one is parsed once, and then found in `cache`."""
    if not path.is_file() or path.stat().st_size < _CACHED_FROM_BYTES:
        return _parse(path, max_words, encoding)
    digest = file_digest(path)

    def write(folder: Path) -> None:
        words, vectors = _parse(path, max_words, encoding)
        (folder / "words.json").write_text(json.dumps(words))
        np.save(folder / "vectors.npy", vectors)

    try:
        folder = write_once(cache / f"{digest}-{max_words}-{encoding}", write)
    except OSError:  # A read-only or full cache costs time, but stops nothing.
        return _parse(path, max_words, encoding)
    words = json.loads((folder / "words.json").read_text())
    return words, np.load(folder / "vectors.npy", mmap_mode="r")


def write_vectors(path: Path, words: Sequence[str], vectors: np.ndarray) -> None:
    numbers = " %.5f" * vectors.shape[1]
    with atomic_write(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        file.write(f"{len(words)} {vectors.shape[1]}\n")
        for word, vector in zip(words, vectors, strict=True):
            file.write(f"{word}{numbers % tuple(vector.tolist())}\n")


def _parse(path: Path, max_words: int | None, encoding: str | None) -> tuple[list[str], np.ndarray]:
    words: list[str] = []
    blocks, unread = [], []
    with open_text(path, encoding) as text:
        lines = chain.from_iterable(line_blocks(path, text))
        for chunk in chunked(islice(_rows(path, lines), max_words), 10_000):
            unread += [(n, word) for n, word, _ in chunk if has_undecoded_bytes(word)]
            words += [word for _, word, _ in chunk]
            blocks.append(_numbers(path, chunk))
    if not words:
        raise UserError(f"{path}: holds no vectors.")
    # Published files have a few words that were cut inside a character, and match no text.
    if is_mostly_undecoded(words, len(unread)):
        advice = encoding_advice(path, encoding, [word for _, word in unread], has_option=False)
        raise UserError(f"{path}:{unread[0][0]}: {advice}.")
    return words, np.concatenate(blocks)


def _rows(path: Path, lines: Iterable[str]) -> Iterator[_Row]:
    promised = dim = None
    count = 0
    for number, line in enumerate(lines, start=1):
        # Only ASCII spaces and tabs separate: fastText has words made of other white space.
        line = line.replace("\t", " ").rstrip(" \n")
        if not line:
            continue
        if dim is None:
            fields = line.split()
            if len(fields) == 2 and all(field.isdecimal() for field in fields):
                promised, dim = map(int, fields)
                continue
            dim = line.count(" ")
        word, _, numbers = line.partition(" ")
        size = line.count(" ")
        if size > dim:  # Some GloVe words hold spaces.
            word, *fields = line.rsplit(" ", dim)
            if not _is_number(word.rpartition(" ")[2]):
                size, numbers = dim, " ".join(fields)
        if size != dim or not dim:
            raise UserError(f"{path}:{number}: expected a word and {dim} numbers, found {size}.")
        count += 1
        yield number, word, numbers
    if promised is not None and count < promised:
        raise UserError(
            f"{path}: the header promises {promised:,} words but {count:,} follow. If the file "
            "was cut on purpose, correct or remove its first line."
        )


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def _numbers(path: Path, rows: list[_Row]) -> np.ndarray:
    try:
        block = np.loadtxt(
            [row[2] for row in rows], np.float32, comments=None, delimiter=" ", ndmin=2
        )
        if np.isfinite(block).all():
            return block
    except ValueError:
        pass
    if len(rows) == 1:
        raise UserError(f"{path}:{rows[0][0]}: the vector of {rows[0][1]!r} is not all numbers.")
    return np.concatenate([_numbers(path, [row]) for row in rows])
