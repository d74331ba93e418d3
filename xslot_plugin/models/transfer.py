"""Starts a model from the weights of another (Do & Gaspers 2019, section 3.3)."""

import logging
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import torch
from allennlp.common import FromParams
from allennlp.models import Model, load_archive
from allennlp.nn import InitializerApplicator
from allennlp.nn.initializers import Initializer
from filelock import FileLock
from torch import Tensor, nn

from xslot.errors import UserError
from xslot.files.store import open_store
from xslot_plugin.models.axes import Axes, named_axes
from xslot_plugin.terminal import NESTED, is_calm

logger = logging.getLogger(__name__)

# The process outlives a parent that is killed, and the recovered run must wait for it.
_LOCKED_TRAINING = """
import pathlib, sys, filelock, allennlp.__main__
from xslot_plugin.models.train_command import train_command
config, folder = sys.argv[1:]
with filelock.FileLock(f"{folder}.busy"):
    sys.argv[1:] = train_command(config, pathlib.Path(folder))
    allennlp.__main__.run()
"""


class Transfer(FromParams):
    """Copies `parts` of the model in `archive`, or all of it, less those in `exclude`.

    A part is a path into the model, such as `encoder` or `intent_head.pooling`. With
    `source_config` in place of `archive`, the source is first trained into the run's folder.
    """

    def __init__(
        self,
        archive: str | None = None,
        source_config: str | None = None,
        parts: list[str] | None = None,
        exclude: list[str] | None = None,
        serialization_dir: str | None = None,
    ) -> None:
        if (archive is None) == (source_config is None):
            raise UserError('A transfer needs either "archive" or "source_config".')
        self._archive = archive or str(Path(serialization_dir or ".", "source", "model.tar.gz"))
        self._source_config, self._parts, self._exclude = source_config, parts, exclude or []
        self._serialization_dir = serialization_dir

    @torch.no_grad()
    def __call__(self, target: Model) -> None:
        parameters = dict(target.named_parameters())
        for part in [*(self._parts or ()), *self._exclude]:
            if not any(_is_within(name, [part]) for name in parameters):
                raise UserError(
                    f"The model has no part {part!r}. It has {', '.join(_parts(target))}."
                )
        source = self._load_source()
        sources = dict(source.named_parameters())
        source_axes, target_axes = named_axes(source), named_axes(target)
        copied = []
        for name, parameter in parameters.items():
            if not self._is_chosen(name):
                logger.info("Transfer: new %s (not chosen)", name)
            elif name not in sources:
                logger.info("Transfer: new %s (the source lacks it)", name)
            elif self._copy(name, sources[name], parameter, source_axes, target_axes):
                copied.append(name)
        for name in sorted(sources.keys() - set(copied)):
            logger.info("Transfer: left %s", name)
        if not copied:
            raise UserError(
                f'The transfer from {self._archive} would copy nothing. Check "parts" and '
                '"exclude", and that both models give their parts the same names.'
            )
        logger.info(
            "Transfer: %d of %d tensors from %s", len(copied), len(parameters), self._archive
        )

    def _load_source(self) -> Model:
        if self._source_config is not None:
            train_source(self._source_config, Path(self._archive))
        if "://" not in self._archive and not Path(self._archive).exists():
            raise UserError(f"{self._archive}: no such archive. Train the source model first.")
        source = load_archive(self._archive)
        rows = getattr(source.dataset_reader, "training_rows", None)
        if rows is not None and self._serialization_dir is not None:
            with FileLock(Path(self._serialization_dir, "source.lock")):
                rows.add_to(open_store(self._serialization_dir))
        return source.model

    def _is_chosen(self, name: str) -> bool:
        wanted = self._parts is None or _is_within(name, self._parts)
        return wanted and not _is_within(name, self._exclude)

    def _copy(
        self,
        name: str,
        source: Tensor,
        target: Tensor,
        source_axes: dict[str, Axes],
        target_axes: dict[str, Axes],
    ) -> bool:
        unnamed: Axes = [None] * target.dim()
        theirs, ours = source_axes.get(name, unnamed), target_axes.get(name, unnamed)
        if _unnamed_sizes(source, theirs) != _unnamed_sizes(target, ours):
            raise UserError(
                f"{name} has the shape {tuple(source.shape)} in {self._archive}, but "
                f'{tuple(target.shape)} here. Match the sizes, or put the part in "exclude".'
            )
        target_rows, report = [], []
        for axis, (old, new) in enumerate(zip(theirs, ours, strict=True)):
            rows = list(range(target.size(axis)))
            if old is not None and new is not None:
                places = {label: place for place, label in enumerate(old)}
                rows = [row for row in rows if new[row] in places]
                kept = torch.tensor([places[new[row]] for row in rows], dtype=torch.long)
                source = source.index_select(axis, kept)
                report.append(
                    f"{len(rows)} by name, {len(new) - len(rows)} new, {len(old) - len(rows)} left"
                )
            target_rows.append(torch.tensor(rows, dtype=torch.long))
        if not source.numel():
            logger.info("Transfer: new %s (no name in common)", name)
            return False
        if report:
            target[torch.meshgrid(*target_rows, indexing="ij")] = source
        else:
            target.copy_(source)
        logger.info("Transfer: copied %s %s", name, f"({report[-1]})" if report else "whole")
        return True


class TransferInitializer(InitializerApplicator):
    """The stock `initializer` section, with `transfer` beside its `regexes`.

    AllenNLP drops that section when it loads an archive, so the source is not needed again.
    """

    def __init__(
        self,
        regexes: list[tuple[str, Initializer]] | None = None,
        prevent_regexes: list[str] | None = None,
        transfer: Transfer | None = None,
    ) -> None:
        super().__init__(regexes, prevent_regexes)
        self._transfer = transfer

    def __call__(self, module: nn.Module) -> None:
        if self._initializers:
            super().__call__(module)
        if self._transfer is not None:
            self._transfer(module)


def train_source(config: str, archive: Path) -> None:
    """Trains the source in a process of its own, which leaves this run's logs and seeds alone."""
    folder = archive.parent
    with FileLock(f"{folder}.lock"):  # Distributed workers all come here.
        finished = folder / "finished"
        if finished.exists():
            return
        logger.info("Training the source model of %s", config)
        if is_calm():
            print(f"Training {config} first.", flush=True)
        command: list[str | Path] = [sys.executable, "-c", _LOCKED_TRAINING, config, folder]
        if subprocess.run(command, env=os.environ | {NESTED: "1"}).returncode:
            raise UserError(f"The source model of {config} did not train: see the error above.")
        finished.touch()


def _is_within(name: str, parts: list[str]) -> bool:
    return any(f"{name}.".startswith(f"{part}.") for part in parts)


def _unnamed_sizes(tensor: Tensor, axes: Axes) -> list[int | None]:
    return [
        size if names is None else None for size, names in zip(tensor.shape, axes, strict=False)
    ]


def _parts(model: nn.Module) -> Iterator[str]:
    for name, module in model.named_modules():
        if name and name.count(".") < 2 and any(True for _ in module.parameters()):
            yield name
