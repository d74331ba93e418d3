"""Rasa's NLU YAML."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import yaml

from xslot.errors import RowError, UserError
from xslot.files.atomic import atomic_write
from xslot.formats import foreign
from xslot.formats.data_file import DataFile
from xslot.formats.markup import add_rasa_example

SUFFIXES = (".yml", ".yaml")
_MAX_EXPANSION = 10
_KINDS = ("intent", "synonym", "lookup", "regex")
_ESCAPES = re.compile(r"\\\\|(?:\\u[\da-fA-F]{4}|\\U00(?:0[\da-fA-F]|10)[\da-fA-F]{4})+")


def matches(file: DataFile) -> bool:
    suffixes = [suffix.lower() for suffix in file.path.suffixes]
    is_yaml = any(suffix in SUFFIXES for suffix in suffixes) and not foreign.is_snips_yaml(file)
    return is_yaml or "nlu:" in map(str.rstrip, file.head)


def parse(file: DataFile) -> None:
    file.require_text()  # YAML is read whole or not at all.
    sections: list[tuple[yaml.Node, yaml.Node]] = []
    with file.row(1):
        sections = _pairs(_compose(file))
    for key, section in sections:
        items = []
        with file.row(_line(key)):
            if _name(key) == "nlu":
                items = _items(section)
            elif _name(key) != "version":
                file.note(f"ignored the section {_name(key)!r}")
                if _name(key) == "responses":
                    file.relied_on.append("responses")
        for item in items:
            with file.row(_line(item)):
                _parse_item(file, item)


def add_item(file: DataFile, kind: str, name: str, example: str, label: str | None = None) -> None:
    """Adds one example of an intent, synonym, lookup table or regex."""
    if kind == "intent":
        add_rasa_example(file, example, name)
    elif kind == "synonym":
        file.add_synonym(label, example, name)
    elif kind == "regex":
        file.add_pattern(name, example)
    else:
        file.lookups[name].append(example)


def write_resources(path: Path, files: list[DataFile]) -> None:
    """Writes the synonyms, lookup tables and regexes of data files."""
    synonyms = {key: value for file in files for key, value in file.synonyms.items()}
    items: list[dict[str, Any]] = [
        {"synonym": value, **({"entity": label} if label else {}), "examples": [text]}
        for (label, text), value in synonyms.items()
    ]
    for each in files:
        for kind, named in (("lookup", each.lookups), ("regex", each.patterns)):
            items += [{kind: name, "examples": list(own)} for name, own in named.items()]
    with atomic_write(path) as draft, draft.open("w", encoding="utf-8") as file:
        file.write("# Copied by `init` — any escape below is plain text.\n")  # As it is not ASCII.
        yaml.safe_dump({"nlu": items}, file, allow_unicode=True, sort_keys=False)


def _compose(file: DataFile) -> yaml.Node | None:
    """Parses the YAML into nodes, which keep their line numbers and leave `yes` and `no` as text.

    The C loader is not used, as deep nesting crashes it.
    """
    try:
        source = "\n".join(file.lines)
        if source.isascii():  # Only then does Rasa read escapes.
            source = _ESCAPES.sub(_unescaped, source)
        root = yaml.compose(source, yaml.SafeLoader)
        if root and _expanded_size(root, {}) > max(_MAX_EXPANSION * len(source), 200_000):
            raise UserError(
                f"{file.path}: its aliases make it over {_MAX_EXPANSION} times as long. Write each "
                "example once."
            )
        return root
    except RecursionError:
        raise RowError("it is nested too deeply, or an alias holds itself") from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        if mark := getattr(error, "problem_mark", None):
            file.move_to(mark.line + 1)
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        raise RowError(f"not valid YAML: {problem}") from None


def _unescaped(escapes: re.Match[str]) -> str:
    text = escapes[0].encode().decode("raw_unicode_escape")
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")  # Joins pairs.


def _expanded_size(node: yaml.Node, sizes: dict[int, int]) -> int:
    """Counts the characters that a node stands for. `sizes` has those of the nodes seen so far."""
    if id(node) not in sizes:
        if isinstance(node, yaml.ScalarNode):
            size = len(node.value)
        else:
            children = node.value if isinstance(node, yaml.SequenceNode) else chain(*node.value)
            size = sum(_expanded_size(child, sizes) for child in children)
        sizes[id(node)] = size + 1
    return sizes[id(node)]


def _parse_item(file: DataFile, item: yaml.Node) -> None:
    fields = _fields(item)
    kind = next((each for each in _KINDS if each in fields), None)
    if kind is None or "examples" not in fields:
        raise RowError('expected "intent", "synonym", "lookup" or "regex", with "examples"')
    name = _text(fields[kind])
    if not name:
        raise RowError(f"the {kind} has no name")
    label = _text(fields.pop("entity")) if kind == "synonym" and "entity" in fields else None
    for key in sorted(fields.keys() - {kind, "examples"}):
        file.note(f"ignored the key {key!r}")
    for line, example in _examples(file, fields["examples"]):
        with file.row(line):
            if example is None:
                raise RowError('an example must start with "- "')
            add_item(file, kind, name, example, label)


def _examples(file: DataFile, examples: yaml.Node) -> Iterator[tuple[int, str | None]]:
    if isinstance(examples, yaml.SequenceNode):
        for node in examples.value:
            file.move_to(_line(node))
            fields = _fields(node) if isinstance(node, yaml.MappingNode) else {"text": node}
            if "text" not in fields:
                raise RowError('the example has no "text"')
            for key in sorted(fields.keys() - {"text"}):
                file.note(f"ignored the key {key!r}")
            yield _line(node), _text(fields["text"])
        return
    _text(examples)
    if examples.style != "|" and examples.end_mark.line > examples.start_mark.line:
        raise RowError('examples on several lines need "examples: |"')
    first = _line(examples) + (examples.style == "|")
    for number, line in enumerate(examples.value.split("\n"), start=first):
        line = line.strip()
        if line.startswith("#"):
            file.notes["ignored a comment among the examples"].append(number)
        elif line:
            yield number, line[1:].strip() if line.startswith("-") else None


def _pairs(node: yaml.Node | None) -> list[tuple[yaml.Node, yaml.Node]]:
    if node is not None and not isinstance(node, yaml.MappingNode):
        raise RowError("expected keys and values")
    return [] if node is None else node.value


def _fields(node: yaml.Node) -> dict[str, yaml.Node]:
    fields = {_name(key): value for key, value in _pairs(node)}
    if len(fields) < len(node.value):
        raise RowError('a key is given twice: is a "- " missing?')
    return fields


def _items(node: yaml.Node) -> list[yaml.Node]:
    if not isinstance(node, yaml.SequenceNode) and node.value:
        raise RowError("expected a list")
    return list(node.value)


def _text(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise RowError("expected text, not a list or mapping")
    return node.value.strip()


def _name(key: yaml.Node) -> str:
    return _text(key).lower()


def _line(node: yaml.Node) -> int:
    return node.start_mark.line + 1
