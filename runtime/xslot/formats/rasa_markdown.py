"""Rasa 1's Markdown."""

import re

from xslot.errors import RowError
from xslot.formats.data_file import DataFile
from xslot.formats.rasa import add_item
from xslot.formats.rasa_project import add_lookup_file

_HEADING = re.compile(r"(?i)\s*##\s*(intent|synonym|regex|lookup)\s*:(.*)")
_COMMENT = re.compile(r"(?s)<!--.*?(?:-->|\Z)")


def matches(file: DataFile) -> bool:
    is_markdown = ".md" in map(str.lower, file.path.suffixes)
    lines = file.lines if is_markdown else file.head[:1]
    return any(map(_HEADING.match, lines)) and (is_markdown or "\t" not in "".join(file.head))


def parse(file: DataFile) -> None:
    source = _COMMENT.sub(lambda found: "\n" * found[0].count("\n"), "\n".join(file.lines))
    kind = name = ""
    for number, line in enumerate(map(str.strip, source.split("\n")), start=1):
        with file.row(number):
            if heading := _HEADING.match(line):
                kind, name = heading[1].lower(), heading[2].strip()
            elif line.startswith("##"):
                kind = name = ""
                raise RowError('expected "## intent:", "## synonym:", "## regex:" or "## lookup:"')
            elif line.startswith(("-", "*", "+")):
                if not name:
                    raise RowError("the example has no intent above it")
                add_item(file, kind, name, line[1:].strip())
            elif line and (not kind or line.startswith("#")):
                file.note("ignored a title")
            elif line and kind == "lookup":
                add_lookup_file(file, name, line)
            elif line:
                raise RowError('an example must start with "- "')
