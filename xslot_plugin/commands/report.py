"""Write a page, and its JSON, on where a model fails.

Example:
  allennlp xslot report run/model.tar.gz de=test.csv --train de=train.csv --output report.html
"""

import argparse
import json
from pathlib import Path

from xslot.errors import UserError
from xslot.files.atomic import write_text
from xslot.files.overwriting import archive_inputs
from xslot.formats.folders import data_inputs
from xslot.formats.reading import read_files
from xslot.formats.row_policy import RowPolicy
from xslot.formats.unlabelled import read_unlabelled
from xslot.text.utterance import Utterance
from xslot.text.wording import RowDigests
from xslot_plugin.commands.check import add_encoding
from xslot_plugin.commands.outputs import add_force, check_outputs
from xslot_plugin.metrics.outcomes import Outcome
from xslot_plugin.metrics.scores import summary
from xslot_plugin.predictors.predictor import UtterancePredictor, load_predictor
from xslot_plugin.reports.analysis import analyse, compare
from xslot_plugin.reports.html import page
from xslot_plugin.reports.scope import scope_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("archive")
    parser.add_argument("data", nargs="+", metavar="[LANG=]PATH", help="labelled data")
    parser.add_argument("--output", type=Path, default=Path("report.html"), metavar="PAGE")
    parser.add_argument(
        "--train",
        action="append",
        metavar="PATH",
        help="training data, if the archive has no record of it",
    )
    parser.add_argument(
        "--off-topic",
        action="append",
        default=[],
        metavar="[LANG=]PATH",
        help="text that the model should reject, one utterance a line",
    )
    parser.add_argument("--against", metavar="ARCHIVE", help="another model, to compare with")
    parser.add_argument("--skip-bad-rows", action="store_true", help="list them and go on")
    add_encoding(parser)
    add_force(parser)


def run(args: argparse.Namespace) -> None:
    if args.output.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"--output {args.output}: the page's name must end in .html.")
    json_path = args.output.with_suffix(".json")
    archives = [*archive_inputs(args.archive), *archive_inputs(args.against)]
    inputs = [*archives, *data_inputs([args.data, args.train or [], args.off_topic])]
    check_outputs([args.output, json_path], inputs, force=args.force)
    policy = RowPolicy(args.skip_bad_rows, (), "add --skip-bad-rows", tell=print)
    rows = policy.usable(read_files(args.data, encoding=args.encoding))
    train = args.train and policy.usable(read_files(args.train, encoding=args.encoding))
    given = RowDigests.of(each.text for each in train) if train else None
    off_topic = policy.without_labels().usable(read_unlabelled(args.off_topic, args.encoding))
    predictor = load_predictor(args.archive)
    outcomes, trained = _outcomes(predictor, args.archive, rows, given)
    report = {"archive": args.archive, "data": args.data, **analyse(outcomes, trained)}
    report["scope"] = scope_report(outcomes, predictor.backend.predict(off_topic))
    if args.against:
        others, also_trained = _outcomes(load_predictor(args.against), args.against, rows, given)
        left_out = (trained or set()) | (also_trained or set())
        report["comparison"] = {"archive": args.against, **compare(outcomes, others, left_out)}
        if left_out:
            print(f"The comparison leaves out the {len(left_out):,} rows that a model trained on.")
    write_text(args.output, page(report))
    write_text(json_path, json.dumps(report, indent=1))
    for scores in report["scores"]:
        print(f"{scores['language']}: {summary(scores)}")
    print(f"Wrote {args.output} and {json_path}.")


def _outcomes(
    predictor: UtterancePredictor, archive: str, rows: list[Utterance], given: RowDigests | None
) -> tuple[list[Outcome], set[int] | None]:
    """Predicts the rows, and finds those that the model trained on, if that can be known."""
    outcomes = list(map(Outcome, predictor.backend.predict(rows)))
    if not any(each.counts for each in outcomes):
        raise UserError(f"The data has no labels of the kind that {archive} predicts.")
    records = [each for each in (predictor.reader.training_rows, given) if each is not None]
    if not records:
        print(f"{archive} has no record of its training rows. Name them with --train.")
        return outcomes, None
    trained = {n for n, row in enumerate(rows) if any(row.text in each for each in records)}
    if trained:
        print(
            f"{len(trained):,} of the {len(rows):,} rows are in the training data of {archive}, "
            "which flatters its scores."
        )
    return outcomes, trained
