"""None of our commands replaces a user's file unasked."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from xslot_plugin.data.errors import UserError


def add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="replace existing files")


def refuse_to_replace(outputs: Iterable[Path], args: argparse.Namespace) -> None:
    for output in outputs:
        if output.exists() and not args.force:
            raise UserError(f"{output} exists. Write to another place, or add --force.")
