"""None of our commands replaces a user's file unasked, or one of its own inputs at all."""

import argparse
from collections.abc import Collection, Iterable
from pathlib import Path

from xslot.errors import UserError
from xslot.files.overwriting import protect_inputs


def add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="replace existing files")


def check_outputs(outputs: Collection[Path], inputs: Iterable[Path | str], *, force: bool) -> None:
    protect_inputs(inputs, outputs)
    for output in outputs:
        if output.exists() and not force:
            raise UserError(f"{output} exists. Write to another place, or add --force.")
