"""Write a config, and all that it needs, for your own data.

With no data it uses a small bundled sample. With no dev data it holds some of train out.

Example:
  allennlp xslot init my_model --train en=my_rasa_project --train de=utterances.csv
  allennlp train my_model/experiment.jsonnet -s my_model/run
  allennlp predict my_model/run/model.tar.gz in.jsonl --output-file out.jsonl
"""

import argparse
import re
import shlex
from dataclasses import replace
from pathlib import Path

from xslot.errors import UserError
from xslot.files.overwriting import archive_inputs, refuse_output_within
from xslot.formats.data_file import DataFile
from xslot.formats.folders import data_inputs
from xslot.formats.paths import data_paths, language_in_name
from xslot.formats.reading import keep_splits, read_files
from xslot.formats.row_policy import RowPolicy
from xslot.text.languages import LANGUAGE_CODE, normalize_language
from xslot.text.utterance import Utterance
from xslot.text.wording import wording
from xslot_plugin.commands.check import add_encoding
from xslot_plugin.commands.outputs import add_force, check_outputs
from xslot_plugin.crosslingual.dictionaries import (
    given_dictionaries,
    scarce_languages,
    similar_words,
    source_language,
    with_induced,
)
from xslot_plugin.crosslingual.spaces import EncoderSpace, FileSpace
from xslot_plugin.crosslingual.unlabelled import taught, unlabelled_text
from xslot_plugin.data.pretrained import DEFAULT_ENCODER
from xslot_plugin.data.vectors import WordVectors
from xslot_plugin.modules.cpu.memory import tuned_memory
from xslot_plugin.reports.faults import a_screen_of, unread_labels
from xslot_plugin.reports.survey import survey
from xslot_plugin.scaffold import recipes
from xslot_plugin.scaffold.encoders import encoder_for
from xslot_plugin.scaffold.holdout import hold_out
from xslot_plugin.scaffold.project import Project
from xslot_plugin.scaffold.schedule import schedule, training_time
from xslot_plugin.scaffold.translations import split_translations

_SAMPLE = Path(recipes.__file__).with_name("sample")
_TAUGHT_SIZES = range(250, 3000)  # The rows with which `fast` gains enough from a teacher


def add_arguments(parser: argparse.ArgumentParser) -> None:
    def repeatable(option: str, metavar: str, explanation: str) -> None:
        parser.add_argument(option, action="append", default=[], metavar=metavar, help=explanation)

    parser.add_argument("folder", type=Path, metavar="DIR", help="where to write")
    parser.add_argument(
        "--recipe", choices=recipes.RECIPES, help="accurate, or fast with --vectors or --teacher"
    )
    repeatable("--train", "LANG=PATH", "training data: a file or a folder")
    repeatable("--dev", "LANG=PATH", "data to choose the best epoch on")
    repeatable("--target", "LANG", "a language to serve that has no labelled data")
    repeatable("--translations", "LANG=PATH", "a table of source and translation")
    repeatable("--dictionary", "LANG=PATH", "word pairs from the largest language into LANG")
    repeatable("--unlabelled", "LANG=PATH", "text with no labels, one utterance a line")
    parser.add_argument("--teacher", type=Path, metavar="ARCHIVE", help="a model to label it")
    repeatable("--vectors", "LANG=PATH", "aligned vector files, in place of the encoder's")
    repeatable("--exclude-intent", "INTENT", "leave out this intent's rows")
    parser.add_argument("--skip-bad-rows", action="store_true", help="list them and go on")
    parser.add_argument("--encoder", help="a Hugging Face encoder, or a folder that holds one")
    add_encoding(parser)
    add_force(parser)


def run(args: argparse.Namespace) -> None:
    args.recipe = args.recipe or ("fast" if args.vectors or args.teacher else "accurate")
    _check_options(args)
    targets = set(map(target_language, args.target))
    if not args.train:
        print("No --train was given, so the bundled sample is used.")
    policy = RowPolicy(args.skip_bad_rows, args.exclude_intent, "add --skip-bad-rows", tell=print)
    train_files, dev_files = _read(args)
    train, dev = _utterances(train_files, dev_files, policy)
    text = unlabelled_text(args.unlabelled, dev, policy, args.encoding)
    given = given_dictionaries(args.dictionary, train, args.encoding)
    translations = split_translations(args.translations, train, dev, policy, args.encoding)
    targets |= {language for _, language in translations}
    targets |= given.keys() | {each.language for each in text if each.language}
    if args.recipe != "weight-transfer":
        targets |= scarce_languages(train)
    encoder = args.encoder or _encoder(args.recipe, targets | {row.language for row in train})
    project = Project(
        args.folder,
        args.recipe,
        recipes.stages(args.recipe, train, dev),
        encoder,
        vectors=_checked_vectors(args.vectors, {each.language for each in train} | targets),
        targets=sorted(targets),
        source=source_language(train),
        files=train_files,
        text=text,
        translations=translations,
        is_taught=args.teacher is not None,
        has_teacher=args.recipe == "fast"
        and not (args.vectors or args.teacher)
        and len(train) in _TAUGHT_SIZES,
    )
    resources = [args.unlabelled, args.translations, args.dictionary, args.vectors]
    data = list(data_inputs([args.train, args.dev, *resources]))
    inputs = [*data, *archive_inputs(args.teacher), Path(encoder)]
    check_outputs(project.paths(), inputs, force=args.force)
    refuse_output_within(data, args.folder / "data")
    space = FileSpace(WordVectors(project.vectors)) if args.vectors else EncoderSpace(encoder)
    if args.teacher is not None:
        project.text = taught(args.teacher, text)
    with tuned_memory():
        project.dictionaries = with_induced(given, project.targets, train, text, space)
    if project.has_teacher:
        project.similar_words = similar_words(train, space)
        project.has_teacher = bool(project.similar_words.entries)
    del space  # Writing loads the encoder again.
    for message in project.write():
        print(message)
    _report(project)


def _encoder(recipe: str, languages: set[str | None]) -> str:
    name, lacking = encoder_for(languages)
    if recipe != "accurate":  # The subwords of both are the same.
        return DEFAULT_ENCODER
    if lacking:
        print(f"The default encoder was not taught {', '.join(lacking)}, so {name} is used.")
    return name


def _check_options(args: argparse.Namespace) -> None:
    if args.dev and not args.train:
        raise UserError("--dev needs --train.")
    if args.teacher and not args.unlabelled:
        raise UserError("--teacher needs --unlabelled text to label.")
    if args.translations and args.recipe == "weight-transfer":
        raise UserError(
            "The weight-transfer recipe takes no --translations. Choose another recipe."
        )
    if args.vectors and args.recipe == "accurate":
        raise UserError("The accurate recipe reads text with --encoder, and takes no --vectors.")


def target_language(code: str) -> str:
    if not re.fullmatch(LANGUAGE_CODE, code):
        raise UserError(f"--target {code!r} is not a language code, such as de or pt-BR.")
    return normalize_language(code) or code


def _read(args: argparse.Namespace) -> tuple[list[DataFile], list[DataFile]]:
    chosen: dict[str, list[DataFile]] = {"train": [], "dev": []}
    for role, paths in (("train", args.train or [_SAMPLE]), ("dev", args.dev)):
        for source in data_paths(paths):
            is_file = source.path.is_file()
            files = list(read_files(source, encoding=args.encoding, any_splits=is_file))
            if is_file and len({file.split for file in files}) > 1:
                files = _of_splits(files, {role} if args.dev else {"train", "dev"})
            else:
                files = [replace(file, split=role) for file in files]
            for file in files:
                chosen[file.split or role].append(file)
    return chosen["train"], chosen["dev"]


def _of_splits(parts: list[DataFile], splits: set[str]) -> list[DataFile]:
    """Keeps some splits of a file whose rows name theirs, and says what is left out."""
    for part in parts:
        if (part.split or "train") not in splits:
            print(f"{part.path}: left out the {len(part.utterances):,} rows of {part.split}.")
    return keep_splits(parts, splits)


def _utterances(
    train_files: list[DataFile], dev_files: list[DataFile], policy: RowPolicy
) -> tuple[list[Utterance], list[Utterance]]:
    files = [*train_files, *dev_files]
    print("\n".join(survey(files)), end="\n\n", flush=True)
    intents = {each.intent for file in files for each in file.utterances}
    if unknown := set(policy.excluded_intents) - intents:
        raise UserError(f"--exclude-intent: the data has no intent {', '.join(sorted(unknown))}.")
    train, dev = (policy.usable(each) for each in (train_files, dev_files))
    if not train:
        raise UserError(
            f"{', '.join(str(file.path) for file in train_files)}: no utterances to train on."
        )
    for warning in a_screen_of(unread_labels(files)):
        print(warning)
    if not dev_files:
        return hold_out(train)
    known = {wording(each.text) for each in train}
    if shared := sum(wording(each.text) in known for each in dev):
        print(f"{shared:,} of your {len(dev):,} dev rows are also in train, which flatters scores.")
    return train, dev


def _checked_vectors(paths: list[str], languages: set[str | None]) -> dict[str, str]:
    vectors = {}
    for source in data_paths(paths):
        language = source.language or language_in_name(source.path)
        if language is None or language in vectors:
            raise UserError(f"--vectors {source}: give one file for each language, as en=PATH.")
        vectors[language] = "@".join(filter(None, [str(source.path.resolve()), source.encoding]))
    if vectors:
        covered = {code.partition("-")[0] for code in vectors}
        lacking = {code for code in languages if code and code.partition("-")[0] not in covered}
        if lacking:
            raise UserError(f"--vectors has no file for {', '.join(sorted(lacking))}.")
    return vectors


def _report(project: Project) -> None:
    folder, stage, targets = project.folder, project.stages[-1], project.targets
    if stage.dev:
        print(f"Training on {len(stage.train):,} rows, with {len(stage.dev):,} dev rows.")
    else:
        print(
            f"Training on all {len(stage.train):,} rows, on a fixed schedule: there is too little "
            "dev data to choose an epoch, to measure scores or to calibrate confidences."
        )
    estimated = {language for split, language in project.translations if split == "dev"}
    if unlabelled := sorted(set(targets) - estimated - {each.language for each in stage.train}):
        print(f"With no labelled rows, {', '.join(unlabelled)} cannot be scored.")
    if project.tuned_encoder is not None:
        plan = schedule("accurate", stage.train, project.translated_rows)
        time = training_time(plan, stage.train, project.tuned_encoder.layer_weights)
        what = "Training the teacher" if project.has_teacher else "Training"
        print(f"{what} will take about {time} on this machine's CPU, and less on a GPU.")
    config, run = (shlex.quote(str(folder / name)) for name in ("experiment.jsonnet", "run"))
    print(f"The data was copied into {folder / 'data'}. Next:\n  allennlp train {config} -s {run}")
