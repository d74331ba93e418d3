"""The canonical values of slot texts, as Rasa's synonyms give them."""

import json
from collections import defaultdict
from pathlib import Path

from xslot.formats.data_file import SynonymTable
from xslot.text.tokens import normalize_word

_FILE = "synonyms.json"
_TURKISH_LOWER = str.maketrans("Iİ", "ıi")


class Synonyms:
    """Finds the canonical value of a slot, among those of its type and those of every type."""

    def __init__(self, table: SynonymTable | None = None) -> None:
        self.table = table or {}
        # By slot type, then by how loosely the text is spelt, and that spelling.
        self._values: dict[tuple[str | None, int, str], set[str]] = defaultdict(set)
        selves = {(label, value): value for (label, _), value in self.table.items()}
        for (label, text), value in (selves | self.table).items():
            for looseness, spelling in enumerate(_spellings(text)):
                self._values[label, looseness, spelling].add(value)

    def canonical(self, label: str, text: str) -> str | None:
        """Ignores case, unless case is all that tells two values apart."""
        spellings = _spellings(text) if self.table else ()
        for scope in (label, None):
            for looseness, spelling in enumerate(spellings):
                if len(values := self._values.get((scope, looseness, spelling), ())) == 1:
                    return next(iter(values))
        return None

    def save(self, folder: Path) -> None:
        entries = sorted(([*key, value] for key, value in self.table.items()), key=repr)
        (folder / _FILE).write_text(json.dumps(entries), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Synonyms:
        entries = json.loads((folder / _FILE).read_bytes())
        if isinstance(entries, dict):  # Archive format 1 has no slot types.
            entries = [(None, text, value) for text, value in entries.items()]
        return cls({(label, text): value for label, text, value in entries})


def _spellings(text: str) -> tuple[str, str, str]:
    """Gives the text as it is, in Turkish lower case, and with no case and only one kind of i."""
    exact = " ".join(normalize_word(text, lowercase=False).split())
    loose = exact.casefold().replace("ı", "i").replace("i\u0307", "i")
    return exact, exact.translate(_TURKISH_LOWER).casefold(), loose
