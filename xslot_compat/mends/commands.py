"""Where the plugin steps into the stock commands, and how they fail."""

from typing import Any

from xslot_compat.failures import call_plainly, exiting_plainly
from xslot_compat.hooks import hookable
from xslot_compat.imports import View
from xslot_compat.mends.table import mends


@mends("commands.train")
def open_training_to_plugins(train: Any) -> None:
    """Stock defaults leak dev data into the vocabulary and leave our files out of the archive."""
    create = hookable("create_serialization_dir", train.training_util.create_serialization_dir)
    train.training_util = View(train.training_util, create_serialization_dir=create)
    train.train_model = hookable("train_model", train.train_model)
    train.archive_model = hookable("archive_model", train.archive_model)


@mends("commands")
def open_arguments_to_plugins(commands: Any) -> None:
    """Stock commands write over their own inputs."""
    commands.parse_args = hookable("parse_args", commands.parse_args)


@mends("commands.predict")
def let_predictors_read_files(predict: Any) -> None:
    """`predict` drops blank lines and decodes only UTF-8, so a predictor may bring a manager."""
    stock = predict._PredictManager

    def choose(cls: type, predictor: Any = None, *args: Any, **kwargs: Any) -> Any:
        own = getattr(predictor, "predict_manager", None)
        return object.__new__(cls) if own is None else own(*args, **kwargs)

    stock.__new__ = choose


@mends("commands")
def report_mistakes_plainly(commands: Any) -> None:
    """A mistake in a user's file is no crash of ours: its message needs no traceback."""
    commands.main = exiting_plainly()(commands.main)


@mends("commands.train")
def report_workers_mistakes_plainly(train: Any) -> None:
    """The same, in the processes of a distributed run."""
    mp = train.mp

    def spawn(worker: Any, args: Any, nprocs: int) -> None:
        try:
            mp.spawn(call_plainly, args=(worker, *args), nprocs=nprocs)
        except mp.ProcessExitedException as error:
            vars(error)["is_user_error"] = True
            raise

    train.mp = View(mp, spawn=spawn)


@mends("common.logging")
def open_logging_to_plugins(module: Any) -> None:
    """A small run prints over a thousand lines."""
    prepare = module.prepare_global_logging
    module.prepare_global_logging = hookable("prepare_global_logging", prepare)


@mends("common.tqdm")
def open_progress_bars_to_plugins(module: Any) -> None:
    """Each epoch has bars of its own, and none shows how long the whole run has left."""
    module.Tqdm.tqdm = staticmethod(hookable("tqdm", module.Tqdm.tqdm, loads_plugins=False))
