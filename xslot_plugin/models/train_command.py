"""The `allennlp` arguments that start a run, or resume it."""

from pathlib import Path


def train_command(config: str | Path, folder: Path) -> list[str]:
    """For a config with no part of ours, AllenNLP refuses to recover an empty folder."""
    return ["train", str(config), "-s", str(folder), *["--recover"] * any(folder.glob("*"))]
