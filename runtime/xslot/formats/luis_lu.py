"""LUIS's text format, `.lu`."""

import re
from collections.abc import Callable
from functools import partial

from xslot.errors import RowError
from xslot.formats.data_file import DataFile
from xslot.formats.spans import innermost
from xslot.text.languages import primary_language
from xslot.text.spans import Slot
from xslot.text.utterance import Utterance, check_text

_CULTURE = re.compile(r">\s*!#\s*@app\.culture\s*=\s*(\S+)")
_OLD_DEFINITION = re.compile(r"\$([^:]+):(.*)")  # $city:Rome=
_DEFINITION = re.compile(
    r"""(?i)@\s*(?:(ml|list|regex|prebuilt|phraselist|composite|patternany|intent)\s+)?"""
    r"""("[^"]*"|'[^']*'|[^\s=(]+)([^=]*)(?:=(.*))?"""
)
_ROLES = re.compile(r"(?i)\s*(?:hasRoles?\s|(?!usesFeature|\())(.*?)(?:\busesFeature.*)?")
_PIECE = re.compile(r"\\([{}()\[\]|])|\{@?([^{}=]*)=\s*|\s*(\})|(\{)|(.)")
_PATTERN = re.compile(r"(?<!\\)(\{[^{}=]*\}|\[[^\[\]]*\]|\([^()|]*\|[^()]*\))")


def matches(file: DataFile) -> bool:
    return ".lu" in map(str.lower, file.path.suffixes)


def parse(file: DataFile) -> None:
    lines = [(number, line.strip()) for number, line in file.filled_lines()]
    reader = _Reader(file, [line for _, line in lines])
    for number, line in lines:
        with file.row(number):
            check_text(line)
            reader.read(line)


class _Reader:
    """Reads line by line. A heading or a definition says what the items below it are."""

    def __init__(self, file: DataFile, lines: list[str]) -> None:
        self._file = file
        cultures = (found[1] for line in lines if (found := _CULTURE.match(line)))
        self._language = primary_language(next(cultures, None))
        self._kinds: dict[str, str] = {}
        self._entity_of_role: dict[str, str] = {}
        for found in filter(None, map(_DEFINITION.fullmatch, lines)):
            name = found[2].strip("\"'")
            if found[1]:
                self._kinds[name] = found[1].lower()
            if roles := _ROLES.fullmatch(found[3]):
                self._entity_of_role |= dict.fromkeys(_listed(roles[1]), name)
        self._canonical = ""
        self._add_item: Callable[[str], object] | None = None

    def read(self, line: str) -> None:
        if line[0] in "-*+":
            if self._add_item is None:
                raise RowError("the item has no intent or entity above it")
            self._add_item(line[1:].strip())
        elif line[0] == "#":
            name = line.lstrip("#").strip()
            self._add_item = partial(self._add_utterance, name)
            if name.startswith("?"):
                self._add_item = lambda _: self._file.note("ignored a question of QnA Maker")
        elif old := _OLD_DEFINITION.fullmatch(line):
            self._define_old(old[1].strip(), old[2].strip())
        elif found := _DEFINITION.fullmatch(line):
            self._define(found[2].strip("\"'"), (found[4] or "").strip())
        elif line[0] == "[":
            self._file.note("did not follow a link to another file: name that file too")
        elif line[0] != ">":
            raise RowError('expected "# intent", "- utterance", a definition or a comment')

    def _define(self, name: str, value: str) -> None:
        kind, file = self._kinds.get(name), self._file
        self._add_item = lambda _: None  # The parts of an entity, which its marks show anyway.
        if kind == "list":
            self._canonical, self._add_item = "", partial(self._add_list_item, name)
        elif kind == "phraselist":
            self._add_item = partial(self._add_phrases, name)
        elif kind == "prebuilt":
            file.relied_on.append(f"the prebuilt entity {name}")
        elif kind == "regex":
            self._add_item = lambda item: file.add_pattern(name, item[1:].removesuffix("/"))
            if value:
                self._add_item(value)

    def _define_old(self, name: str, kind: str) -> None:
        if name.upper() == "PREBUILT":
            name, kind = kind, "prebuilt"
        if kind.startswith("/"):
            self._kinds[name] = "regex"
            self._define(name, kind[: kind.rindex("/") + 1])
        elif "=" in kind and not kind.lower().startswith("simple"):
            canonical = kind.partition("=")[0].strip()
            self._file.add_list_entry(name, canonical, [])
            self._add_item = lambda item: self._file.add_list_entry(name, canonical, [item])
        else:
            self._kinds[name] = kind.lower().partition(" ")[0]
            self._define(name, "")

    def _add_list_item(self, name: str, item: str) -> None:
        if item.endswith(":") or not self._canonical:
            self._canonical, item = item.removesuffix(":").strip(), ""
        self._file.add_list_entry(name, self._canonical, _listed(item))

    def _add_phrases(self, name: str, item: str) -> None:
        for phrase in _listed(item):
            self._file.lookups[name].append(phrase)

    def _add_utterance(self, intent: str, marked: str) -> None:
        if _PATTERN.search(marked):
            self._file.note_not_flat("a pattern")
            return
        text, slots = "", []
        opened: list[tuple[str, int]] = []
        for escaped, name, closing, stray, character in _PIECE.findall(marked):
            if stray or (closing and not opened):
                raise RowError("a slot's braces do not pair up")
            if closing:
                slots.append(self._slot(*opened.pop(), len(text)))
            elif escaped or character:
                text += escaped or character
            else:
                opened.append((name, len(text)))
        if opened:
            raise RowError("a slot's braces do not pair up")
        utterance = Utterance.from_text(text, self._language, intent or None)
        self._file.add_markable(utterance, innermost(self._file, slots))

    def _slot(self, name: str, start: int, end: int) -> Slot:
        label, role = (each.strip() for each in [*re.split(":+", name, maxsplit=1), ""][:2])
        if not label:
            raise RowError("a slot has no label")
        if label in self._entity_of_role and label not in self._kinds:
            label, role = self._entity_of_role[label], label
        return Slot(label, start, end, role or None)


def _listed(text: str) -> list[str]:
    return list(filter(None, map(str.strip, re.split("[,;]", text))))
