"""Says what a file seems to be, when it is in no format that can be read."""

import re
from collections.abc import Collection

from xslot.errors import UnknownFormatError
from xslot.formats.data_file import DataFile, excerpt

# By the keys that a JSON object has
_EXPORTS = {
    ("interactionModel",): "an Alexa skill's interaction model",
    ("languageModel",): "an Alexa skill's interaction model",
    ("intents", "entities", "language", "dialog_nodes"): "an IBM Watson Assistant skill",
    ("intents", "entities", "language"): "a Snips NLU data set",
    ("metadata", "resource"): "an Amazon Lex bot",
    ("sampleUtterances",): "an Amazon Lex intent",
    ("trainingPhrases",): "an intent of Dialogflow CX or of Dialogflow's API",
    ("userSays",): "one intent of a Dialogflow ES agent, whose whole folder or zip can be read",
    ("oos_train", "oos_test"): "CLINC150 as published, which `allennlp xslot fetch` converts",
}
# By a line near the top
_TEXTS = {
    r"type:\s*(intent|entity)\s*$": "a Snips NLU data set",
    r"(?i)\s*<(!doctype html|html)": "a web page",
    r"\s*<(\?xml|\w+[ >])": "XML",
    r"T\d+\t\S+ \d+ \d+\t": "brat's standoff annotations",
    r"[%~@]\[[^\]]+\]": "a Chatito grammar",
    r"\* \w+.*": "Markdown with no `## intent:` heading",
}
_ADVICE = "xslot does not read that: write its utterances as a table with text and intent."


def is_snips_yaml(file: DataFile) -> bool:
    return any(re.match(next(iter(_TEXTS)), line) for line in file.head)


def refusal(file: DataFile, formats: Collection[str]) -> UnknownFormatError:
    if file.document is not None:
        keys = list(file.document) if isinstance(file.document, dict) else []
        other = f"JSON with the keys {excerpt(', '.join(keys))}" if keys else "JSON with no rows"
        kind = next((name for own, name in _EXPORTS.items() if set(own) <= set(keys)), other)
        return UnknownFormatError(f"{file.path}: it seems to be {kind}. {_ADVICE}")
    for pattern, kind in _TEXTS.items():
        if any(re.match(pattern, line) for line in file.head):
            return UnknownFormatError(f"{file.path}: it seems to be {kind}. {_ADVICE}")
    line, text = next(file.filled_lines())
    return UnknownFormatError(
        f"{file.path}:{line}: it seems to be plain text, or a table with no header that names a "
        f"column text. {excerpt(text)} starts none of the formats {', '.join(formats)}."
    )
