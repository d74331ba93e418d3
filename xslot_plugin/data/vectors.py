"""Frozen word vectors, kept whole in the archive."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
from allennlp.common import FromParams
from allennlp.common.file_utils import CACHE_DIRECTORY

from xslot.errors import UserError
from xslot.features.vectors import ANY_LANGUAGE, VectorTable, write_table
from xslot.files.licences import copy_licence
from xslot.files.store import stored
from xslot.formats.paths import data_paths, language_in_name
from xslot.formats.vectors import read_vectors
from xslot.text.tokens import normalize_word

logger = logging.getLogger(__name__)


class WordVectors(VectorTable, FromParams):
    """One table for the vector files of several languages. Row 0 is zeros, for absent words.

    `fallback` is a second set of files, used instead when one of `files` does not exist. The
    two are never mixed, as they need not share a space. `max_words` limits each file.
    """

    def __init__(
        self,
        files: Any,
        fallback: Any = None,
        max_words: int | None = None,
        serialization_dir: str | None = None,
    ) -> None:
        self._files, self._fallback, self._max_words = files, fallback, max_words
        settings = [files, fallback, max_words]
        with stored(serialization_dir, "vectors", settings, self._write) as folder:
            super().__init__(folder)

    def _write(self, folder: Path) -> None:
        paths = list(data_paths(self._files))
        if self._fallback is not None and not all(each.path.exists() for each in paths):
            paths = list(data_paths(self._fallback))
        if missing := [str(each.path) for each in paths if not each.path.exists()]:
            raise UserError(
                f"{', '.join(missing)}: no such vector file. Correct the path, or build vectors "
                "with `allennlp xslot vectors`."
            )
        if not paths:
            raise UserError('"files" names no vector file.')
        rows: dict[str, dict[str, int]] = {}
        blocks: list[np.ndarray] = []
        for path, language, _, encoding in paths:
            logger.info("Reading vectors from %s", path)
            words, vectors = read_vectors(
                path, Path(CACHE_DIRECTORY) / "xslot", self._max_words, encoding
            )
            blocks = blocks or [np.zeros_like(vectors[:1])]
            if vectors.shape[1] != blocks[0].shape[1]:
                raise UserError(
                    f"{path}: its vectors have {vectors.shape[1]} dimensions, but those of "
                    f"{paths[0].path} have {blocks[0].shape[1]}. Use files of one family."
                )
            own = rows.setdefault(language or language_in_name(path) or ANY_LANGUAGE, {})
            for row, word in enumerate(words, start=sum(map(len, blocks))):
                own.setdefault(normalize_word(word), row)  # Files list the commonest form first.
            blocks.append(vectors)
            copy_licence(path, folder / path.name)
        write_table(folder, rows, np.concatenate(blocks))
