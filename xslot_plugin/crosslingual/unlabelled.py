"""The unlabelled text that `init` copies into a project, and a teacher's labels for it."""

from pathlib import Path

from xslot.errors import UserError
from xslot.formats.row_policy import RowPolicy
from xslot.formats.unlabelled import read_unlabelled
from xslot.text.utterance import Utterance
from xslot.text.wording import wording
from xslot_plugin.predictors.predictor import load_predictor


def unlabelled_text(
    paths: list[str], dev: list[Utterance], policy: RowPolicy, encoding: str | None
) -> list[Utterance]:
    """Reads the unlabelled text, leaving out any utterance that dev has too."""
    held = {wording(each.text) for each in dev}
    kept = []
    for file in read_unlabelled(paths, encoding):
        rows = policy.without_labels().required([file], file.path)
        if any(each.language is None for each in rows):
            raise UserError(f"--unlabelled {file.path}: name its language, as de={file.path}.")
        new = [each for each in rows if wording(each.text) not in held]
        left = f"; left out {len(rows) - len(new):,} that are in dev" if new != rows else ""
        print(f"{file.path}: {file.format}, {len(new):,} unlabelled utterances{left}.")
        for path in file.left_out:
            print(f"Left out {path}, which is not data.")
        kept += new
    if paths and not kept:
        raise UserError("--unlabelled: every row is also in the dev data.")
    return kept


def taught(archive: Path, text: list[Utterance]) -> list[Utterance]:
    """Labels `text` with the model in `archive`."""
    print(f"Labelling {len(text):,} utterances with {archive}.", flush=True)
    labelled = [each.labelled() for each in load_predictor(archive).backend.predict(text)]
    if not any(each.slots or each.intent for each in labelled):
        raise UserError(f"{archive} finds no slot and no intent in the unlabelled text.")
    return labelled
