"""Where downloaded files came from, kept beside them and copied into archives that use them."""

import json
from pathlib import Path

from xslot.files.atomic import atomic_write

FILE_NAME = "LICENCES.json"
Record = dict[str, str]  # "source" and "licence"


def copy_licence(source: Path, target: Path, *others: Path) -> None:
    """Records for `target` the licences of `source` and `others`, which it was made from."""
    found = [_records(each.parent).get(each.name) for each in (source, *others)]
    if records := list(filter(None, found)):
        keys = dict.fromkeys(key for record in records for key in record)
        record_licence(
            target, {key: "; ".join(each.get(key, "") for each in records) for key in keys}
        )


def record_licence(path: Path, record: Record) -> None:
    records = _records(path.parent) | {path.name: record}
    with atomic_write(path.with_name(FILE_NAME)) as draft:
        draft.write_text(json.dumps(records, indent=2) + "\n")


def _records(folder: Path) -> dict[str, Record]:
    file = folder / FILE_NAME
    return json.loads(file.read_bytes()) if file.exists() else {}
