"""Write an archive's model as a folder that the light runtime loads, and compare the two.

Example:
  allennlp xslot export my_model/run/model.tar.gz my_model/export --data my_model/data/dev.jsonl
  xslot serve my_model/export
"""

import argparse
import json
import shlex
import shutil
import tempfile
from pathlib import Path
from random import Random
from statistics import fmean

from allennlp.models.archival import extracted_archive
from allennlp.predictors import Predictor

from xslot.errors import UserError
from xslot.files import licences
from xslot.files.overwriting import archive_inputs, protect_inputs
from xslot.formats.folders import data_inputs
from xslot.formats.row_policy import RowPolicy
from xslot.formats.unlabelled import read_unlabelled
from xslot.inference.exported import SETTINGS, load
from xslot.inference.prediction import Prediction
from xslot.text.utterance import Utterance
from xslot_plugin.commands.outputs import add_force
from xslot_plugin.data.indexers.word_indexer import training_words

_COMPARED_ROWS, _MADE_UP_ROWS = 2000, 300
# Rounding changes close calls. Far more than that shows a fault in the export.
_LEAST_AGREEMENT, _LEAST_IN_8_BITS = 0.98, 0.8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("archive", type=Path)
    parser.add_argument("folder", type=Path, metavar="DIR", help="where to write")
    parser.add_argument("--float32", action="store_true", help="keep the weights unrounded")
    parser.add_argument(
        "--trim-vocabulary",
        action="store_true",
        help="keep only the subwords in the scripts of the model's languages and targets",
    )
    parser.add_argument(
        "--data",
        action="append",
        default=[],
        metavar="[LANG=]PATH",
        help="text to compare the two models on, in place of made-up utterances",
    )
    add_force(parser)


def run(args: argparse.Namespace) -> None:
    from xslot_plugin.export.scripts import scripts_of  # ONNX is slow to import.

    # ONNX is slow to import.
    from xslot_plugin.export.writing import refuse_unexportable, write_model

    _check_folder(args)
    rows = RowPolicy(False, (), "remove it", needs=()).usable(read_unlabelled(args.data))
    with extracted_archive(args.archive) as source:
        predictor = Predictor.from_path(source, "xslot")
        config = json.loads(Path(source, "config.json").read_bytes())
        records = [json.loads(each.read_bytes()) for each in Path(source).rglob(licences.FILE_NAME)]
    model, reader, words = predictor.model, predictor.reader, training_words(predictor.model.vocab)
    refuse_unexportable(model, reader)
    rows = Random(0).sample(rows, min(len(rows), _COMPARED_ROWS)) or _made_up(words)
    expected = predictor.backend.predict(rows)
    languages = [*model.languages, *(config.get("trainer", {}).get("targets") or ())]
    scripts = scripts_of(languages, (word for own in words.values() for word in own))
    args.folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=args.folder.parent) as scratch:
        draft = Path(scratch, "export")
        kept = scripts if args.trim_vocabulary else None
        write_model(model, reader, draft, kept, quantize=not args.float32)
        reader.synonyms.save(draft)
        (draft / licences.FILE_NAME).write_text(json.dumps(records, indent=1))
        _compare(expected, load(draft).backend.predict(rows), args)
        if args.folder.exists():
            shutil.move(args.folder.resolve(), Path(scratch, "replaced"))
        shutil.move(draft, args.folder.resolve())
    size = sum(each.stat().st_size for each in args.folder.rglob("*")) / 1e6
    quoted = shlex.quote(str(args.folder))
    print(f"Wrote {args.folder} ({size:,.0f} MB). Next:\n  xslot serve {quoted}")


def _check_folder(args: argparse.Namespace) -> None:
    protect_inputs([*archive_inputs(args.archive), *data_inputs(args.data)], [args.folder])
    if not args.archive.is_file():
        raise UserError(f"{args.archive}: no such archive.")
    if args.folder.exists() and (args.folder.is_file() or any(args.folder.iterdir())):
        if not (args.folder / SETTINGS).exists():
            raise UserError(f"{args.folder} exists, and is no export. Write to another place.")
        if not args.force:
            raise UserError(f"{args.folder} exists. Write to another place, or add --force.")


def _made_up(words: dict[str | None, list[str]]) -> list[Utterance]:
    """Strings the model's words together, as an archive holds no utterance."""
    random, usable = Random(0), {code: list(filter(str.strip, own)) for code, own in words.items()}
    rows = []
    for language in random.choices([None, *usable], k=_MADE_UP_ROWS):
        own = usable.get(language) or random.choice(list(usable.values()) or [[]]) or ["hello"]
        text = " ".join(word[:50] for word in random.choices(own, k=random.randint(1, 8)))
        rows.append(Utterance.from_text(text, language))
    return rows


def _compare(expected: list[Prediction], found: list[Prediction], args: argparse.Namespace) -> None:
    pairs = [(one.labelled(), other.labelled()) for one, other in zip(expected, found, strict=True)]
    intents = fmean(one.intent == other.intent for one, other in pairs)
    slots = fmean(one.slots == other.slots for one, other in pairs)
    kind = (
        "utterances"
        if args.data
        else "made-up utterances, which hold more close calls than real ones"
    )
    print(
        f"Agreement with the archive on {len(pairs):,} {kind}: intents {intents:.1%}, "
        f"slots {slots:.1%}."
    )
    is_exact = args.float32 and not args.trim_vocabulary
    if min(intents, slots) < (_LEAST_AGREEMENT if is_exact else _LEAST_IN_8_BITS):
        advice = "" if is_exact else " Try --float32, with the whole vocabulary."
        raise UserError(f"The export differs too much from the archive, and was not kept.{advice}")
