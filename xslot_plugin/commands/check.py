"""Read data, and report counts, label differences, overlap and every bad row.

It also lists whatever the files hold that training would ignore. The exit status is 1 if a
row or a file cannot be read.

Example:
  allennlp xslot check en=my_rasa_project de=utterances.csv
"""

import argparse
import sys

from xslot.errors import UserError
from xslot.formats import json_lines
from xslot.formats.data_file import DataFile
from xslot.formats.folders import find_files
from xslot.formats.paths import data_paths
from xslot.formats.reading import read_parts, settle
from xslot_plugin.reports.survey import survey


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="[LANG=]PATH", help="data files or folders")
    parser.add_argument(
        "--dump", action="store_true", help="print the utterances as JSON lines instead"
    )
    add_encoding(parser)


def add_encoding(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--encoding", help="of the files that are not Unicode. For one path, write PATH@NAME"
    )


def run(args: argparse.Namespace) -> None:
    files, problems = read_all(args.paths, args.encoding)
    problems += [problem for file in files for problem in file.describe_bad_rows()]
    if args.dump:
        sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
        for file in files:
            sys.stdout.writelines(f"{json_lines.dumps(each)}\n" for each in file.utterances)
            sys.stderr.writelines(f"{note}\n" for note in file.describe_notes())
    else:
        sys.stdout.writelines(f"{line}\n" for line in survey(files))
    if not problems and not any(file.utterances for file in files):
        problems.append(f"{', '.join(args.paths)}: no utterances.")
    if problems:
        sys.stdout.flush()
        raise UserError("\n".join(["some of the data cannot be used:", *problems]))


def read_all(paths: list[str], encoding: str | None) -> tuple[list[DataFile], list[str]]:
    """Gives the files that can be read, and why the others cannot."""
    files, problems = [], []
    for source in data_paths(paths):
        parts = []
        found, left_out = find_files(source)
        for each in found:
            try:
                parts += read_parts(each, encoding=encoding)
            except UserError as error:
                problems.append(str(error))
        files += settle(source, parts, left_out, any_splits=True)
    return files, problems
