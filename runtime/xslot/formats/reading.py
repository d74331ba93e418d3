"""Reads the files behind a data path, each in the format that its content shows."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from xslot.errors import UnknownFormatError, UserError
from xslot.files.zips import unpacked
from xslot.formats import (
    atis,
    clu,
    conll,
    dialogflow,
    facebook,
    foreign,
    json_document,
    json_lines,
    luis,
    luis_lu,
    rasa,
    rasa_json,
    rasa_markdown,
    rasa_project,
    tables,
    workbooks,
)
from xslot.formats.data_file import DataFile
from xslot.formats.folders import find_files, is_named_like_data
from xslot.formats.opening import unparsed_file
from xslot.formats.paths import DataPath, DataPaths, data_paths, language_in_name, split_in_name
from xslot.formats.spans import shown_counting
from xslot.text.utterance import Utterance


class Format(NamedTuple):
    matches: Callable[[DataFile], bool]
    parse: Callable[[DataFile], None]
    takes_json: bool = False  # As a whole document


# Tried in order: the more particular first.
FORMATS = {
    "ATIS folder": Format(atis.matches_folder, atis.parse_folder),
    "LUIS .lu": Format(luis_lu.matches, luis_lu.parse),
    "Rasa YAML": Format(rasa.matches, rasa.parse),
    "Rasa Markdown": Format(rasa_markdown.matches, rasa_markdown.parse),
    "Rasa JSON": Format(rasa_json.matches, rasa_json.parse, takes_json=True),
    "LUIS JSON": Format(luis.matches, luis.parse, takes_json=True),
    "Azure CLU": Format(clu.matches, clu.parse, takes_json=True),
    "JSON lines": Format(json_lines.matches, json_lines.parse, takes_json=True),
    "JSON": Format(json_lines.matches_list, json_lines.parse_list, takes_json=True),
    "Schuster TSV": Format(facebook.SCHUSTER.matches, facebook.SCHUSTER.parse),
    "MTOP": Format(facebook.MTOP.matches, facebook.MTOP.parse),
    "ATIS lines": Format(atis.matches_lines, atis.parse_lines),
    "table": Format(tables.matches, tables.parse),
    "CoNLL": Format(conll.matches, conll.parse),
}
_NEVER_JSON = {".lu", ".md", ".csv", ".tsv", *rasa.SUFFIXES}  # Though they may start with "[".


def read_files(
    paths: DataPaths,
    formats: Collection[str] = FORMATS,
    encoding: str | None = None,
    *,
    any_splits: bool = False,
    problems: list[str] | None = None,
) -> Iterator[DataFile]:
    """Reads the files of data paths. Unless `any_splits`, a path must hold only one split.

    With a list of `problems`, a file that cannot be read adds to it, and reading goes on.
    """
    for source in data_paths(paths):
        files = _read_path(source, formats, encoding, problems)
        _settle(source, files, any_splits=any_splits)
        yield from files


def keep_splits(parts: list[DataFile], splits: set[str]) -> list[DataFile]:
    """Keeps the parts of some splits, with all the bad rows and notes, which belong to none."""
    kept = [part for part in parts if (part.split or "train") in splits]
    if not kept:
        raise UserError(f"{parts[0].path}: no row belongs to {' or '.join(sorted(splits))}.")
    for part in reversed(parts):
        if own := next((each for each in kept if each.path == part.path), None):
            own.bad_rows, own.notes = part.bad_rows, part.notes
    return kept


def read_file(
    source: DataPath | Path, formats: Collection[str] = FORMATS, encoding: str | None = None
) -> DataFile:
    """Reads one text file."""
    source = source if isinstance(source, DataPath) else DataPath(source)
    file = unparsed_file(source, encoding)
    if source.path.suffix.lower() not in _NEVER_JSON and json_document.is_document(file):
        file.document = json_document.load(file)
    possible = (name for name in formats if file.document is None or FORMATS[name].takes_json)
    name = next((name for name in possible if FORMATS[name].matches(file)), None)
    if name is None:
        file.require_text()
        raise foreign.refusal(file, formats)
    FORMATS[name].parse(file)
    if counting := shown_counting(file):  # It holds for the spans that do not show it, too.
        file = DataFile(
            file.path, file.lines, file.encodings, file.undecoded, document=file.document
        )
        file.counting = counting
        file.notes[f"its slots' own text shows that offsets count {counting}"].append(1)
        FORMATS[name].parse(file)
    file.format, file.project = name, rasa_project.project_of(source.path)
    return _finished(file, source)


def _read_path(
    source: DataPath, formats: Collection[str], encoding: str | None, problems: list[str] | None
) -> list[DataFile]:
    found, left_out = find_files(source)
    files: list[DataFile] = []
    for each in found:
        try:
            parts = _read_found(each, formats, encoding)
            files += parts if source.split is None else keep_splits(parts, {source.split})
        except UserError as error:
            # Rasa passes over whatever is not its data.
            is_other = isinstance(error, UnknownFormatError) or not (
                is_named_like_data(each.path) or each.path.suffix.lower() == ".md"
            )
            if is_other and each.path != source.path and rasa_project.project_of(each.path):
                left_out.append(each.path)
            elif problems is None:
                raise
            else:
                problems.append(str(error))
    for file in files[:1]:
        file.left_out = left_out + file.left_out
    return files


def _read_found(source: DataPath, formats: Collection[str], encoding: str | None) -> list[DataFile]:
    """Reads a file, a workbook, an agent or a zip, and gives a part for each file and split."""
    path = source.path
    if path.suffix.lower() == ".zip" and not path.is_dir():
        return _read_zip(source, formats, encoding)
    if path.is_dir():
        files = [_finished(each, source) for each in dialogflow.read_agent(source, encoding)]
    elif path.suffix.lower() in workbooks.SUFFIXES:
        files = [_finished(each, source) for each in workbooks.read_workbook(path)]
        parts = [part for file in files for part in file.by_split()]
        for part in parts:
            part.split = part.split or split_in_name(part.path, path)
        return parts
    else:
        files = [read_file(source, formats, encoding)]
    return [part for file in files for part in file.by_split()]


def _read_zip(source: DataPath, formats: Collection[str], encoding: str | None) -> list[DataFile]:
    with unpacked(source.path) as folder:
        if any(folder.rglob("*.[zZ][iI][pP]")):
            raise UserError(f"{folder}: it holds another zip. Unpack it first.")
        files = _read_path(source._replace(path=folder, split=None), formats, encoding, None)

    def named(path: Path) -> Path:
        return source.path / path.relative_to(folder) if path.is_relative_to(folder) else path

    for file in files:
        file.path, file.left_out = named(file.path), list(map(named, file.left_out))
        file.project = file.project and named(file.project)
        if not file.project:
            file.split = file.split or split_in_name(file.path, source.path)
    return files


def _finished(file: DataFile, source: DataPath) -> DataFile:
    """Gives the rows their language, and frees what only parsing needed."""
    file.lines, file.document = [], None
    own = sorted({row.language for row in file.utterances if row.language})
    if source.language and len(own) > 1:
        file.notes[f"its rows in {', '.join(own)} are all read as {source.language}"].append(1)
    named = language_in_name(source.path)
    for utterance in file.utterances:
        utterance.language = source.language or utterance.language or named
    return file


def _settle(source: DataPath, files: list[DataFile], *, any_splits: bool) -> None:
    """Decides what depends on all the files of one path."""
    _forget_unmarked_slots(files)
    for file in files:
        file.given_as = source.path
        if not file.project:  # There, `book_test.yml` is named for an intent.
            file.split = file.split or split_in_name(file.path, source.path)
    # Beside a file named for dev or test, one named for no split is training data.
    splits = sorted({file.split or "train" for file in files if file.utterances})
    if len(splits) > 1 and not any_splits:
        way_out = (
            "Name the files of one." if source.path.is_dir() else f"Write {source}#{splits[-1]}"
        )
        raise UserError(
            f"{source.path}: it holds the splits {', '.join(splits)}, which must not be read as "
            f"one. {way_out}"
        )


def _forget_unmarked_slots(files: list[DataFile]) -> None:
    """Leaves a language's slots unknown where its file, or its Rasa project, marks none."""
    groups: dict[tuple[Path, str | None, str | None], list[Utterance]] = defaultdict(list)
    for file in files:
        whole = file.project or file.path
        for language, rows in file.markable.items():
            groups[whole, language, language_in_name(file.path)] += rows
    for rows in groups.values():
        if not any(row.slots for row in rows):
            for row in rows:
                row.slots = None
