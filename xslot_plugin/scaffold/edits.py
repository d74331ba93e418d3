"""Puts `init`'s files into a project without losing what the user changed there."""

import json
import shutil
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from xslot.files.atomic import atomic_write, write_text
from xslot.files.overwriting import file_digest, files_in

MANIFEST = ".xslot-init.json"  # A digest of each file as `init` wrote it.
_FOR_EDITING = ("*.jsonnet", "*.libsonnet", "dictionary-*.tsv")


def install(draft: Path, project: Path) -> Iterator[str]:
    """Copies the draft's files into the project, and says what became of each edited one.

    An edited config or dictionary stays. Edited data, which must follow the user's own files, is
    moved aside. Files of an earlier `init` that are no longer wanted are removed.
    """
    manifest = project / MANIFEST
    earlier = _read_manifest(manifest)
    digests = {file.relative_to(draft).as_posix(): file_digest(file) for file in files_in(draft)}
    for name in sorted(digests.keys() | earlier.keys()):
        path, wanted = project / name, digests.get(name)
        is_edited = path.is_file() and file_digest(path) not in (earlier.get(name), wanted)
        if is_edited and any(map(path.match, _FOR_EDITING)):
            cause = "you edited it" if name in earlier else "you may have edited it"
            yield f"Kept {path}, as {cause}. Delete it to have it written again."
            if wanted not in (None, earlier.get(name)):
                _copy(draft / name, path.with_name(f"{path.name}.new"))
                yield f"  It would now be written differently: see {path}.new."
            continue
        if is_edited and name in earlier:
            places = (path.with_name(f"{path.name}.edited-{number}") for number in count(1))
            aside = path.rename(next(place for place in places if not place.exists()))
            yield f"Moved {path}, which you edited, to {aside}. Change your own files instead."
        if wanted is None:
            path.unlink(missing_ok=True)
        else:
            _copy(draft / name, path)
    write_text(manifest, json.dumps(digests, indent=1))


def recorded_files(project: Path) -> list[Path]:
    return [project / name for name in _read_manifest(project / MANIFEST)]


def _read_manifest(path: Path) -> dict[str, str]:
    names = json.loads(path.read_bytes()) if path.exists() else {}
    return {
        name: digest
        for name, digest in names.items()
        if not Path(name).is_absolute() and ".." not in Path(name).parts
    }


def _copy(source: Path, target: Path) -> None:
    with atomic_write(target) as draft:
        shutil.copyfile(source, draft)
