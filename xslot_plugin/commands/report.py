"""Write a page, and its JSON, on where a model fails.

Example:
  allennlp xslot report run/model.tar.gz de=test.csv --train de=train.csv --output report.html
"""

import argparse
import json
from pathlib import Path

from xslot_plugin.commands.check import add_encoding
from xslot_plugin.commands.outputs import add_force, refuse_to_replace
from xslot_plugin.data.errors import UserError
from xslot_plugin.data.formats.reading import read_files
from xslot_plugin.data.row_policy import RowPolicy
from xslot_plugin.data.store import written_whole
from xslot_plugin.data.utterance import Utterance
from xslot_plugin.predictors.predictor import load_predictor
from xslot_plugin.reports.analysis import analyse, compare
from xslot_plugin.reports.html import page
from xslot_plugin.reports.outcomes import Outcome


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("archive")
    parser.add_argument("data", nargs="+", metavar="[LANG=]PATH", help="labelled data")
    parser.add_argument("--output", type=Path, default=Path("report.html"), metavar="PAGE")
    parser.add_argument(
        "--train", action="append", metavar="PATH", help="also score the rows that it lacks"
    )
    parser.add_argument("--against", metavar="ARCHIVE", help="another model, to compare with")
    parser.add_argument("--skip-bad-rows", action="store_true", help="list them and go on")
    add_encoding(parser)
    add_force(parser)


def run(args: argparse.Namespace) -> None:
    if args.output.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"--output {args.output}: the page's name must end in .html.")
    json_path = args.output.with_suffix(".json")
    refuse_to_replace([args.output, json_path], args)
    policy = RowPolicy(args.skip_bad_rows, (), "add --skip-bad-rows", tell=print)
    rows = policy.usable(read_files(args.data, encoding=args.encoding))
    train = args.train and policy.usable(read_files(args.train, encoding=args.encoding))
    outcomes = _outcomes(args.archive, rows)
    report = {"archive": args.archive, "data": args.data, **analyse(outcomes, train)}
    if args.against:
        others = _outcomes(args.against, rows)
        report["comparison"] = {"archive": args.against, **compare(outcomes, others)}
    for path, text in ((args.output, page(report)), (json_path, json.dumps(report, indent=1))):
        with written_whole(path) as draft:
            draft.write_text(text, encoding="utf-8")
    print(f"Wrote {args.output} and {json_path}.")


def _outcomes(archive: str, rows: list[Utterance]) -> list[Outcome]:
    predictor = load_predictor(archive)
    predictions = zip(rows, predictor.predict_utterances(rows), strict=True)
    outcomes = [Outcome.of(*each, tags_slots=predictor.tags_slots) for each in predictions]
    if not any(each.counts for each in outcomes):
        raise UserError(f"The data has no labels of the kind that {archive} predicts.")
    return outcomes
