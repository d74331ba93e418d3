"""Read data, and report counts, label differences, overlap conflicts and bad rows.

It also lists whatever the files hold that training would ignore. The exit status is 1 if a
row, a file or some labels cannot be read.

Example:
  allennlp xslot check en=my_rasa_project de=utterances.csv
"""

import argparse
import sys

from xslot.errors import UserError
from xslot.formats import json_lines
from xslot.formats.reading import read_files
from xslot_plugin.reports.faults import a_screen_of, bad_rows, unread_labels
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
    unreadable: list[str] = []
    files = list(
        read_files(args.paths, encoding=args.encoding, any_splits=True, problems=unreadable)
    )
    problems = [*a_screen_of(unreadable), *a_screen_of(unread_labels(files)), *bad_rows(files)]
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
