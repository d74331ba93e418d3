"""The unlabelled text that `init` copies into a project, and a teacher's labels for it."""

from dataclasses import replace
from pathlib import Path

from xslot_plugin.data.errors import UserError
from xslot_plugin.data.overlap import wording
from xslot_plugin.data.row_policy import RowPolicy
from xslot_plugin.data.unlabelled import read_unlabelled
from xslot_plugin.data.utterance import Utterance
from xslot_plugin.predictors.predictor import load_predictor


def unlabelled_text(
    paths: list[str], dev: list[Utterance], policy: RowPolicy, encoding: str | None
) -> list[Utterance]:
    """Less the rows of dev, whose scores would no longer be those of unseen text."""
    held = {wording(each.text) for each in dev}
    kept = []
    for file in read_unlabelled(paths, encoding):
        rows = replace(policy, labels=()).usable([file])
        if not rows:
            raise UserError(f"{file.path}: no utterances to read.")
        if any(each.language is None for each in rows):
            raise UserError(f"--unlabelled {file.path}: name its language, as de={file.path}.")
        new = [each for each in rows if wording(each.text) not in held]
        left = f"; left out {len(rows) - len(new):,} that are in dev" * (len(new) < len(rows))
        print(f"{file.path}: {file.format}, {len(new):,} unlabelled utterances{left}.")
        kept += new
    if paths and not kept:
        raise UserError("--unlabelled: every row is also in the dev data.")
    return kept


def taught(archive: Path, text: list[Utterance]) -> list[Utterance]:
    """`text` with the labels that the model in `archive` gives it."""
    print(f"Labelling {len(text):,} utterances with {archive}.", flush=True)
    results = load_predictor(archive).predict_utterances(text)
    has_slots = any(result["slots"] for result in results)
    if not has_slots and not any(result["intent"] for result in results):
        raise UserError(f"{archive} finds no slot and no intent in the unlabelled text.")
    return [
        replace(
            utterance,
            tags=tuple(result["tags"]) if has_slots else None,
            intent=result["intent"] and result["intent"]["label"],
        )
        for utterance, result in zip(text, results, strict=True)
    ]
