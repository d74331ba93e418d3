"""A task of Label Studio's JSON export."""

from xslot.errors import RowError
from xslot.formats.data_file import DataFile
from xslot.formats.json_document import Fields
from xslot.formats.records import fields_of, list_field, strings_field
from xslot.formats.spans import placed, read_marks
from xslot.text.utterance import Utterance


def is_task(fields: Fields) -> bool:
    has_results = not fields.keys().isdisjoint(("annotations", "completions", "predictions"))
    return has_results and isinstance(fields.get("data"), dict)


def add_task(file: DataFile, task: Fields) -> None:
    """Takes the annotation that is marked as ground truth, or else the last."""
    written = list_field(task, "annotations") or list_field(task, "completions")
    annotations = [each for each in map(fields_of, written) if not each.get("was_cancelled")]
    if not annotations:
        file.note("left out a task that nobody annotated")
        return
    if len(annotations) > 1:
        file.note("a task has several annotations: the ground truth, or else the last, is read")
    chosen = max(reversed(annotations), key=lambda each: bool(each.get("ground_truth")))
    spans, intents = [], []
    for result in map(fields_of, list_field(chosen, "result")):
        kind, value = str(result.get("type")), fields_of(result.get("value") or {})
        if kind == "labels":
            spans.append(value)
        elif kind == "choices" and "start" not in value:
            intents += strings_field(value, "choices") or []
        elif kind == "relation":
            file.note_not_flat("a relation")
        else:
            file.ignore_field("result", f"{kind} annotation", is_filled=True)
    if len(intents) > 1:
        raise RowError("the task has several choices, but an utterance takes one intent")
    text = _text(fields_of(task["data"]))
    utterance = Utterance.from_text(text, None, intents[0].strip() if intents else None)
    (file.add_markable if intents else file.add)(
        utterance, placed(file, text, read_marks(file, spans))
    )


def _text(data: Fields) -> str:
    texts = {key: value for key, value in data.items() if isinstance(value, str)}
    if "text" not in texts and len(texts) != 1:
        raise RowError('the task\'s "data" must have "text", or only one string')
    return texts.get("text", next(iter(texts.values())))
