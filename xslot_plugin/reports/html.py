"""One page that needs no other file. Users' text enters it only as JSON, and is shown as text."""

import base64
import hashlib
import json
from pathlib import Path
from string import Template
from typing import Any

_PARTS = Path(__file__).with_name("page")


def page(report: dict[str, Any]) -> str:
    frame, style, script = (
        (_PARTS / f"report.{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js")
    )
    return Template(frame).substitute(
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=json.dumps(report).replace("<", "\\u003c"),
    )
