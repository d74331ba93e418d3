"""The unlabelled text that `init` copies into a project, and a teacher's labels for it."""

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
        rows = policy.without_labels().required([file], file.path)
        if any(each.language is None for each in rows):
            raise UserError(f"--unlabelled {file.path}: name its language, as de={file.path}.")
        new = [each for each in rows if wording(each.text) not in held]
        left = f"; left out {len(rows) - len(new):,} that are in dev" * (len(new) < len(rows))
        print(f"{file.path}: {file.format}, {len(new):,} unlabelled utterances{left}.")
        for path in file.left_out:
            print(f"Left out {path}, which is not data.")
        kept += new
    if paths and not kept:
        raise UserError("--unlabelled: every row is also in the dev data.")
    return kept


def taught(archive: Path, text: list[Utterance]) -> list[Utterance]:
    """`text` with the labels that the model in `archive` gives it."""
    print(f"Labelling {len(text):,} utterances with {archive}.", flush=True)
    teacher = load_predictor(archive)
    results = teacher.predict_utterances(text)
    if not any(result["slots"] or result["intent"] for result in results):
        raise UserError(f"{archive} finds no slot and no intent in the unlabelled text.")
    return list(map(teacher.labelled, text, results))
