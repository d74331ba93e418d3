"""The `allennlp` arguments that start a run, or resume it."""

from pathlib import Path


def train_command(config: str | Path, folder: Path) -> list[str]:
    command = ["train", str(config), "-s", str(folder)]
    if any(folder.glob("*")):  # With no part of ours, AllenNLP refuses to recover an empty folder.
        command.append("--recover")
    return command
