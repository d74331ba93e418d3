"""The canonical values of slot texts, as Rasa's synonyms give them."""

import json
from pathlib import Path
from typing import Any

from xslot_plugin.data.formats.reading import read_files
from xslot_plugin.data.store import stored
from xslot_plugin.data.tokenizer import normalize_word


class Synonyms:
    """Read from data files once, and kept in the archive. A later entry replaces an earlier."""

    def __init__(
        self,
        paths: Any,
        encoding: str | None,
        serialization_dir: str | None,
        earlier: "Synonyms | None" = None,
    ) -> None:
        def write(folder: Path) -> None:
            files = read_files(paths, encoding=encoding)
            values = {_key(text): value for file in files for text, value in file.synonyms.items()}
            (folder / "synonyms.json").write_text(
                json.dumps((earlier._values if earlier else {}) | values)
            )

        self._values: dict[str, str] = {}
        if paths:
            # One name whatever the paths, which may be overridden or gone by prediction time.
            with stored(serialization_dir, "synonyms", None, write) as folder:
                self._values = json.loads((folder / "synonyms.json").read_text())

    def canonical(self, text: str) -> str | None:
        return self._values.get(_key(text)) if self._values else None


def _key(text: str) -> str:
    return " ".join(normalize_word(text).split())
