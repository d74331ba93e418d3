"""Write the table that `init --translations` reads: empty, or filled by a model.

A table that exists is kept, and only its empty rows are filled, so a stopped run goes on where it
was. An endpoint's key is read from XSLOT_API_KEY.

Example:
  allennlp xslot translate en=train.csv --target de --output de.csv
  allennlp xslot translate en=train.csv --target de --output de.csv --model google-t5/t5-small
  allennlp xslot translate en=train.csv --target de --output de.csv \\
      --endpoint http://localhost:8080/v1 --model NAME
"""

import argparse
import os
import shlex
from pathlib import Path

from xslot.errors import UserError
from xslot.files.overwriting import protect_inputs
from xslot.formats.folders import data_inputs
from xslot.formats.reading import read_files
from xslot.formats.row_policy import RowPolicy
from xslot.formats.sheets import check_sheet_name
from xslot_plugin.commands.check import add_encoding
from xslot_plugin.commands.init import target_language
from xslot_plugin.translators.chat import KEY_VARIABLE, ChatTranslator
from xslot_plugin.translators.filling import Translator, fill
from xslot_plugin.translators.local import LocalTranslator
from xslot_plugin.translators.table import TranslationTable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", nargs="+", metavar="[LANG=]PATH", help="training and dev data")
    parser.add_argument("--target", required=True, metavar="LANG", help="the new language")
    parser.add_argument("--output", type=Path, metavar="TABLE", help="translations-LANG.csv")
    parser.add_argument("--model", help="a Hugging Face name or folder, or the endpoint's model")
    parser.add_argument("--prefix", help="what a Hugging Face model needs before each text")
    parser.add_argument("--endpoint", metavar="URL", help="an OpenAI-compatible chat endpoint")
    parser.add_argument("--batch-size", type=int, metavar="N", help="rows to translate at once")
    parser.add_argument("--skip-bad-rows", action="store_true", help="list them and go on")
    add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    _check_options(args)
    target = target_language(args.target)
    output = args.output or Path(f"translations-{target}.csv")
    check_sheet_name(output)
    protect_inputs(data_inputs(args.data), [output])
    policy = RowPolicy(args.skip_bad_rows, (), "add --skip-bad-rows", tell=print)
    files = read_files(args.data, encoding=args.encoding, any_splits=True)
    rows = policy.required([file for file in files if file.split != "test"], ", ".join(args.data))
    if not (rows := [row for row in rows if row.language != target]):
        raise UserError(f"The data is in {target} already.")
    table = TranslationTable(output, rows, args.encoding)
    table.save()  # Before anything is paid for, this shows that it can be written.
    if args.model and table.unfilled():
        _fill(table, _translator(args, target), args.batch_size or (20 if args.endpoint else 64))
    empty = len(table.unfilled())
    print(f"{output} has {len(table.rows):,} rows, of which {empty:,} have no translation yet.")
    if not args.model and empty:
        print("Fill in its second column. Marks such as [Berlin](city) help, but are not needed.")
    print(f"Then add this to `init`: --translations {shlex.quote(f'{target}={output}')}")


def _check_options(args: argparse.Namespace) -> None:
    if args.endpoint and not args.model:
        raise UserError("--endpoint needs the name of its --model.")
    if args.prefix is not None and (args.endpoint or not args.model):
        raise UserError("--prefix is for a Hugging Face --model.")
    if args.batch_size is not None and args.batch_size < 1:
        raise UserError(f"--batch-size is {args.batch_size}; it must be 1 or more.")


def _translator(args: argparse.Namespace, target: str) -> Translator:
    if args.endpoint is None:
        return LocalTranslator(args.model, target, args.prefix)
    key = os.environ.get(KEY_VARIABLE, "").strip()
    return ChatTranslator(args.endpoint, args.model, target, key)


def _fill(table: TranslationTable, translator: Translator, batch_size: int) -> None:
    print(f"Translating {len(table.unfilled()):,} rows.", flush=True)
    try:
        causes = fill(table, translator, batch_size)
    except (UserError, KeyboardInterrupt) as stop:
        stop.add_note("What is translated so far is saved. Run the same command to go on.")
        raise
    finally:
        table.save()
    for cause, count in causes.most_common():
        print(f"{count:,} rows stay empty, as {cause}.")
