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
import shutil
from dataclasses import replace
from pathlib import Path

from xslot_plugin.commands.check import add_encoding
from xslot_plugin.commands.outputs import add_force, refuse_to_replace
from xslot_plugin.data.errors import UserError
from xslot_plugin.data.formats import json_lines, rasa
from xslot_plugin.data.formats.data_file import DataFile
from xslot_plugin.data.formats.reading import keep_splits, read_files
from xslot_plugin.data.languages import LANGUAGE_CODE, normalize_language
from xslot_plugin.data.overlap import wording
from xslot_plugin.data.paths import data_paths, language_in_name
from xslot_plugin.data.pretrained import DEFAULT_ENCODER
from xslot_plugin.data.row_policy import RowPolicy
from xslot_plugin.data.subwords import write_subword_table
from xslot_plugin.data.utterance import Utterance
from xslot_plugin.data.vectors import WordVectors
from xslot_plugin.project import recipes
from xslot_plugin.project.dictionaries import project_dictionaries
from xslot_plugin.project.holdout import hold_out
from xslot_plugin.project.survey import survey

_PACKAGE = Path(__file__).parent.parent


def add_arguments(parser: argparse.ArgumentParser) -> None:
    def repeatable(option: str, metavar: str, explanation: str) -> None:
        parser.add_argument(option, action="append", default=[], metavar=metavar, help=explanation)

    parser.add_argument("folder", type=Path, metavar="DIR", help="where to write")
    parser.add_argument("--recipe", choices=recipes.RECIPES, default="fast")
    repeatable("--train", "LANG=PATH", "training data: a file or a folder")
    repeatable("--dev", "LANG=PATH", "data to choose the best epoch on")
    repeatable("--target", "LANG", "a language to serve that has no labelled data")
    repeatable("--dictionary", "LANG=PATH", "word pairs from the largest language into LANG")
    repeatable("--vectors", "LANG=PATH", "aligned vector files, in place of the encoder's")
    repeatable("--exclude-intent", "INTENT", "leave out this intent's rows")
    parser.add_argument("--skip-bad-rows", action="store_true", help="list them and go on")
    parser.add_argument("--encoder", default=DEFAULT_ENCODER, help="where vectors come from")
    add_encoding(parser)
    add_force(parser)


def run(args: argparse.Namespace) -> None:
    folder: Path = args.folder
    if args.dev and not args.train:
        raise UserError("--dev needs --train.")
    targets = [_language(code) for code in args.target]
    if not args.train:
        print("No --train was given, so the bundled sample is used.")
    train_files, dev_files = _read(args)
    train, dev = _utterances(train_files, dev_files, args)
    dictionaries = project_dictionaries(args.dictionary, train, args.encoding)
    targets = sorted({*targets, *(each.target for each in dictionaries)})
    stages = recipes.stages(args.recipe, train, dev)
    vectors = _checked_vectors(args.vectors, {each.language for each in train} | set(targets))
    synonyms = {text: value for file in train_files for text, value in file.synonyms.items()}
    lookups = [(kind, names) for file in train_files for kind, names in file.lookups.items()]
    configs = {
        folder / f"{stage.name}.jsonnet": recipes.jsonnet(
            args.recipe,
            stage,
            targets=targets,
            vectors=vectors,
            dictionaries=dictionaries,
            has_synonyms=bool(synonyms),
            has_lookups=bool(lookups),
        )
        for stage in stages
    }
    data = {
        folder / stage.data_file(split): rows
        for stage in stages
        for split, rows in (("train", stage.train), ("dev", stage.dev))
        if rows
    }
    others = [folder / name for name in ("lib", recipes.SUBWORDS, recipes.RESOURCES)]
    others += [folder / each.name for each in dictionaries]
    refuse_to_replace([*configs, *data, *others], args)
    try:
        if not vectors:
            write_subword_table(args.encoder, folder / recipes.SUBWORDS)
        shutil.copytree(_PACKAGE / "jsonnet", folder / "lib", dirs_exist_ok=True)
        for path, rows in data.items():
            json_lines.write(path, rows)
        for dictionary in dictionaries:
            dictionary.write(folder)
        if synonyms or lookups:
            rasa.write_resources(folder / recipes.RESOURCES, synonyms, lookups)
        for path, text in configs.items():
            path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise UserError(f"{folder}: could not be written ({error}).") from error
    _report(folder, stages[-1], targets)


def _language(code: str) -> str:
    if not re.fullmatch(LANGUAGE_CODE, code):
        raise UserError(f"--target {code!r} is not a language code, such as de or pt-BR.")
    return normalize_language(code) or code


def _read(args: argparse.Namespace) -> tuple[list[DataFile], list[DataFile]]:
    chosen: dict[str, list[DataFile]] = {"train": [], "dev": []}
    for role, paths in (("train", args.train or [_PACKAGE / "sample"]), ("dev", args.dev)):
        for source in data_paths(paths):
            is_file = source.path.is_file()
            files = list(read_files(source, encoding=args.encoding, any_splits=is_file))
            if is_file and len(files) > 1:
                files = _of_splits(files, {role} if args.dev else {"train", "dev"})
            else:
                files = [replace(file, split=role) for file in files]
            for file in files:
                chosen[file.split or role].append(file)
    return chosen["train"], chosen["dev"]


def _of_splits(parts: list[DataFile], splits: set[str]) -> list[DataFile]:
    """From the parts of a file whose rows name their split."""
    for part in parts:
        if (part.split or "train") not in splits:
            print(f"{part.path}: left out the {len(part.utterances):,} rows of {part.split}.")
    return keep_splits(parts, splits)


def _utterances(
    train_files: list[DataFile], dev_files: list[DataFile], args: argparse.Namespace
) -> tuple[list[Utterance], list[Utterance]]:
    files = [*train_files, *dev_files]
    print("\n".join(survey(files)), end="\n\n", flush=True)
    policy = RowPolicy(args.skip_bad_rows, args.exclude_intent, "add --skip-bad-rows", tell=print)
    intents = {each.intent for file in files for each in file.utterances}
    if unknown := set(args.exclude_intent) - intents:
        raise UserError(f"--exclude-intent: the data has no intent {', '.join(sorted(unknown))}.")
    train, dev = (policy.usable(each) for each in (train_files, dev_files))
    if not train:
        raise UserError(f"{', '.join(args.train)}: no utterances to train on.")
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
        vectors[language] = str(source.path.resolve())
    if vectors:
        covered = {code.partition("-")[0] for code in vectors}
        lacking = {code for code in languages if code and code.partition("-")[0] not in covered}
        if lacking:
            raise UserError(f"--vectors has no file for {', '.join(sorted(lacking))}.")
        WordVectors(vectors)
    return vectors


def _report(folder: Path, stage: recipes.Stage, targets: list[str]) -> None:
    if stage.dev:
        print(f"Training on {len(stage.train):,} rows, with {len(stage.dev):,} dev rows.")
    else:
        print(
            f"Training on all {len(stage.train):,} rows, on a fixed schedule: there is too little "
            "dev data to choose an epoch, to measure scores or to calibrate confidences."
        )
    if unlabelled := sorted(set(targets) - {each.language for each in stage.train}):
        print(f"With no labelled data, {', '.join(unlabelled)} will take the shared route.")
    config, run = (shlex.quote(str(folder / name)) for name in ("experiment.jsonnet", "run"))
    print(f"The data was copied into {folder / 'data'}. Next:\n  allennlp train {config} -s {run}")
