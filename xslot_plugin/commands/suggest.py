"""List the rows most worth labelling or, of labelled data, the labels most likely to be wrong.

Unlabelled rows are written with the model's guesses marked: correct them, and give the table to
`init`. Labelled rows that the model trained on are judged by new models, which takes about as
long as training did.

Example:
  allennlp xslot suggest run/model.tar.gz de=traffic.txt --count 200 --output to-label.csv
  allennlp xslot suggest run/model.tar.gz en=train.csv --output to-check.csv
"""

import argparse
from pathlib import Path

from xslot.errors import UserError
from xslot.files.overwriting import archive_inputs
from xslot.formats.folders import data_inputs
from xslot.formats.row_policy import RowPolicy
from xslot.formats.sheets import Row, check_sheet_name, write_utterances
from xslot.formats.translations import as_source
from xslot.formats.unlabelled import read_text_or_data
from xslot.inference.prediction import REJECT_BELOW
from xslot.text.utterance import Utterance
from xslot.text.wording import wording
from xslot_plugin.commands.check import add_encoding
from xslot_plugin.commands.outputs import add_force, check_outputs
from xslot_plugin.modules.embedders.transformer import TransformerEmbedder
from xslot_plugin.predictors.predictor import UtterancePredictor, load_predictor
from xslot_plugin.scaffold.encoders import encoder_for
from xslot_plugin.suggestions.auditing import doubts
from xslot_plugin.suggestions.choosing import choose, confidence
from xslot_plugin.suggestions.folds import cross_predicted

_N_BEST = 2
Table = list[tuple[Utterance, Row]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("archive")
    parser.add_argument("data", nargs="+", metavar="[LANG=]PATH", help="text, or labelled data")
    parser.add_argument("--output", type=Path, default=Path("suggested.csv"), metavar="TABLE")
    parser.add_argument("--count", "-n", type=int, default=200, metavar="N", help="rows to list")
    parser.add_argument("--unlabelled", action="store_true", help="ignore the data's labels")
    parser.add_argument("--encoder", help="for the new models: a Hugging Face name or folder")
    parser.add_argument("--skip-bad-rows", action="store_true", help="list them and go on")
    add_encoding(parser)
    add_force(parser)


def run(args: argparse.Namespace) -> None:
    if args.count < 1:
        raise UserError(f"--count is {args.count}; it must be 1 or more.")
    check_sheet_name(args.output)
    inputs = [*archive_inputs(args.archive), *data_inputs(args.data)]
    check_outputs([args.output], inputs, force=args.force)
    policy = RowPolicy(args.skip_bad_rows, (), "add --skip-bad-rows", needs=(), tell=print)
    files = list(read_text_or_data(args.data, args.encoding))
    rows = policy.required(files, ", ".join(args.data))
    predictor = load_predictor(args.archive)
    if args.unlabelled or not any(row.slots or row.intent for row in rows):
        table = _to_label(predictor, rows, args.count)
        advice = "Correct their marks and intents, and give the table to `init` as --train."
    else:
        places = {
            id(row): f"{file.path}:{line}"
            for file in files
            for row, line in zip(file.utterances, file.line_numbers, strict=True)
        }
        table = _to_check(predictor, rows, places, args.encoder)[: args.count]
        advice = "The likeliest mistakes come first: correct them in your own files."
    write_utterances(args.output, table)
    print(f"Wrote {len(table):,} rows to {args.output}. {advice}")


def _to_label(predictor: UtterancePredictor, rows: list[Utterance], count: int) -> Table:
    trained = predictor.reader.training_rows or ()
    distinct = {(row.language, wording(row.text)): row for row in rows if row.text not in trained}
    found = predictor.backend.predict(list(distinct.values()), _N_BEST)
    in_scope = [each for each in found if each.in_scope is None or each.in_scope >= REJECT_BELOW]
    print(
        f"Of {len(rows):,} rows, {len(rows) - len(found):,} are repeats or were trained on, and "
        f"{len(found) - len(in_scope):,} seem off topic."
    )
    chosen = choose(in_scope, count)
    return [(each.labelled(), {"confidence": f"{confidence(each):.3f}"}) for each in chosen]


def _to_check(
    predictor: UtterancePredictor,
    rows: list[Utterance],
    places: dict[int, str],
    encoder: str | None,
) -> Table:
    trained = predictor.reader.training_rows
    seen = [row for row in rows if trained is None or row.text in trained]
    if 2 * len(seen) <= len(rows):  # The archive itself is the better judge of the others.
        if seen:
            print(f"Left out {len(seen):,} rows that the model trained on. Give all its data.")
        left_out = set(map(id, seen))
        found = predictor.backend.predict([e for e in rows if id(e) not in left_out], _N_BEST)
    else:
        is_tuned = any(isinstance(e, TransformerEmbedder) for e in predictor.model.modules())
        labelled = [row for row in rows if row.slots is not None or row.intent is not None]
        encoder = encoder or encoder_for({row.language for row in rows})[0]
        found = list(
            cross_predicted(labelled, "accurate" if is_tuned else "fast", encoder, _N_BEST)
        )
        bare = [row for row in rows if row.slots is None and row.intent is None]
        found += predictor.backend.predict(bare, _N_BEST)
    table = []
    for score, problem, prediction in doubts(found):
        row, guess = prediction.utterance, prediction.labelled()
        columns = {
            "problem": problem,
            "guess": guess.intent or "",
            "marked guess": as_source(guess),
        }
        table.append((row, columns | {"score": f"{score:.2f}", "place": places[id(row)]}))
    return table
