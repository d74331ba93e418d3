"""The intents that bot platforms give to off-topic text."""

import re

_NAMES = re.compile(
    r"None|(?i:(out[-_ ]?of[-_ ]?(scope|domain)|oos|off[-_ ]?topic|(nlu_|default )?fallback"
    r"( intent)?)(/.*)?)"
)


def is_off_topic(intent: str | None) -> bool:
    return bool(_NAMES.fullmatch(intent or ""))
