"""Make one archive that takes slots from one model and intents from another.

Example:
  allennlp xslot combine --slots runs/all/model.tar.gz \\
      --intents runs/full_multidim/model.tar.gz --output combined.tar.gz
"""

import argparse
import filecmp
import json
import shutil
from pathlib import Path
from typing import Any

import torch
from allennlp.models import Model
from allennlp.models.archival import extracted_archive

from xslot.errors import UserError
from xslot.files.store import FOLDER, open_store
from xslot.text.wording import RowDigests
from xslot_plugin.commands.outputs import add_force, check_outputs
from xslot_plugin.models.combined import INTENTS_FOLDER
from xslot_plugin.models.config_parts import is_a
from xslot_plugin.models.joint import JointModel
from xslot_plugin.training.archiving import write_archive


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for option in ("--slots", "--intents", "--output"):
        parser.add_argument(option, type=Path, required=True, metavar="ARCHIVE")
    add_force(parser)


def run(args: argparse.Namespace) -> None:
    check_outputs([args.output], [args.slots, args.intents], force=args.force)
    for archive in (args.slots, args.intents):
        if not archive.is_file():
            raise UserError(f"{archive}: no such archive.")
    with extracted_archive(args.slots) as slots, extracted_archive(args.intents) as intents:
        config = _config_with("slot_head", Path(slots), args.slots)
        _config_with("intent_head", Path(intents), args.intents)
        _merge(Path(slots), Path(intents), config)
        write_archive(Path(slots), Path(slots, "weights.th"), args.output)
    print(f"Wrote {args.output}")


def _config_with(head: str, folder: Path, archive: Path) -> dict[str, Any]:
    open_store(str(folder))
    config = json.loads((folder / "config.json").read_bytes())
    if not is_a(config["model"], Model, JointModel) or config["model"].get(head) is None:
        raise UserError(f'{archive} is not an "xslot" model with a "{head}".')
    return config


def _merge(slots: Path, intents: Path, config: dict[str, Any]) -> None:
    weights = {
        f"{part}.{name}": tensor
        for part, folder in (("slots", slots), ("intents", intents))
        for name, tensor in torch.load(folder / "weights.th", "cpu", weights_only=True).items()
    }
    torch.save(weights, slots / "weights.th")
    if rows := RowDigests.load(intents / FOLDER):
        rows.add_to(slots / FOLDER)
    # Emptied, not removed: it tells embedders that they are in an archive.
    (intents / "weights.th").write_bytes(b"")
    config["model"] = {"type": "xslot_combined", "slots": config["model"]}
    (slots / "config.json").write_text(json.dumps(config, indent=4))

    def copy(source: str, target: str) -> None:
        twin = slots / Path(source).relative_to(intents)
        if twin.is_file() and filecmp.cmp(source, twin, shallow=False):
            Path(target).hardlink_to(twin)  # Vectors that both use are then archived once.
        else:
            shutil.copyfile(source, target)

    shutil.copytree(intents, slots / INTENTS_FOLDER, copy_function=copy)
