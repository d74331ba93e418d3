"""Keeps AllenNLP's own commands from writing over their inputs."""

import argparse
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from allennlp.common import Params

from xslot.files.overwriting import archive_inputs, protect_inputs
from xslot.formats.folders import data_inputs
from xslot_compat.hooks import hook
from xslot_plugin.models.config_parts import strings_in
from xslot_plugin.modules.cpu.threads import fit_threads_to_quota
from xslot_plugin.terminal import calm_down
from xslot_plugin.training.inputs import config_files, named_paths


@hook("parse_args")
def parse_and_check(stock: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    if sys.argv[1:2] in (["train"], ["predict"], ["evaluate"], ["xslot"]):
        calm_down()  # Until the config or archive turns out to be another project's.
        fit_threads_to_quota()
    parser, parsed = stock(*args, **kwargs)
    if check := _CHECKS.get(getattr(getattr(parsed, "func", None), "__module__", "")):
        check(parsed)
    return parser, parsed


def _check_predict(args: argparse.Namespace) -> None:
    source = ["/dev/stdin" if str(path) == "-" else path for path in data_inputs(args.input_file)]
    inputs = [*archive_inputs(args.archive_file), args.weights_file, *source]
    protect_inputs(inputs, [args.output_file])


def _check_evaluate(args: argparse.Namespace) -> None:
    try:
        paths = json.loads(f"[{args.input_file}]")
    except ValueError:
        paths = args.input_file.split(",")
    data = [path for _, text in strings_in(paths) for path in data_inputs(text)]
    outputs = f"{args.output_file or ''},{args.predictions_output_file or ''}".split(",")
    if args.auto_names != "NONE":
        outputs += [
            str(path.parent / f"{path.stem}.{end}") for path in data for end in ("outputs", "preds")
        ]
    protect_inputs([*archive_inputs(args.archive_file), args.weights_file, *data], outputs)


def _check_train(args: argparse.Namespace) -> None:
    """Protects the config and code. The data is checked when training starts, from Python too."""
    if args.force:
        protect_inputs([*config_files(args.param_path), *_code(args)], [args.serialization_dir])


def _check_other_use_of_config(args: argparse.Namespace) -> None:
    if args.force:
        config = Params.from_file(args.param_path, args.overrides).as_dict(quiet=True)
        inputs = [*config_files(args.param_path), *named_paths(config), *_code(args)]
        protect_inputs(inputs, [vars(args).get("output_path") or args.serialization_dir])


def _code(args: argparse.Namespace) -> list[Path]:
    """Gives the source files of each `--include-package` that lies in the current folder."""
    places = [Path(*name.split(".")) for name in args.include_package]
    return [file for place in places for file in (place.with_suffix(".py"), *place.rglob("*.py"))]


_CHECKS = {
    "allennlp.commands.predict": _check_predict,
    "allennlp.commands.evaluate": _check_evaluate,
    "allennlp.commands.train": _check_train,
    "allennlp.commands.find_learning_rate": _check_other_use_of_config,
    "allennlp.commands.build_vocab": _check_other_use_of_config,
}
