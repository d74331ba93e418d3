"""The public files that `fetch` knows."""

import io
import json
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import IO, NamedTuple


def zip_members(file: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    with zipfile.ZipFile(file) as archive:
        for name in archive.namelist():
            with archive.open(name) as member:
                yield name, member


def _tar_members(file: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    with tarfile.open(fileobj=file, mode="r|*") as archive:
        for member in archive:
            if member.isfile() and (content := archive.extractfile(member)):
                yield member.name, content


def _clinc_splits(file: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    """Writes each list of texts and intents as JSON lines."""
    for name, rows in dict(json.load(file)).items():
        lines = (json.dumps({"text": text, "intent": intent}) + "\n" for text, intent in rows)
        yield name, io.BytesIO("".join(lines).encode())


class Download(NamedTuple):
    """One file to fetch. `target` is its path, or gives one for each part that is wanted."""

    urls: tuple[str, ...]  # Tried in order
    target: str | Callable[[str], str | None]
    # For a file that must be taken apart: gives the name and content of each part.
    parts: Callable[[IO[bytes]], Iterator[tuple[str, IO[bytes]]]] = zip_members


class Resource(NamedTuple):
    licence: str
    downloads: list[Download]


_FACEBOOK = "https://dl.fbaipublicfiles.com"
_ATIS = (
    "https://raw.githubusercontent.com/MiuLab/SlotGated-SLU/"
    "61f0307c729b1fad479ef1de94aa5ac5dee601b0/data/atis"
)
_SCHUSTER = (
    "https://download.pytorch.org/data/multilingual_task_oriented_dialog_slotfilling.zip",
    "https://fb.me/multilingual_task_oriented_data",
)
_MASSIVE = "https://amazon-massive-nlu-dataset.s3.amazonaws.com/amazon-massive-dataset-1.1.tar.gz"
_CLINC = "https://raw.githubusercontent.com/clinc/oos-eval/master/data/data_full.json"
_NON_COMMERCIAL = "CC BY-NC 4.0 (no commercial use)"


def _schuster_member(name: str) -> str | None:
    pattern = r"(train|eval|test)-([a-z]{2})(?:_[A-Z]{2})?\.(conllu|tsv)"
    match = re.fullmatch(pattern, PurePosixPath(name).name)
    return match.expand(r"schuster/\2/\1-\2.\3") if match else None


def _glove_member(name: str) -> str | None:
    return f"vectors/{name}" if name == "glove.6B.100d.txt" else None


def _massive_member(name: str) -> str | None:
    match = re.fullmatch(r"[a-z]{2}-[A-Z]{2}\.jsonl", PurePosixPath(name).name)
    return f"massive/{match[0]}" if match else None


def _clinc_member(name: str) -> str | None:
    is_split = re.fullmatch(r"(oos_)?(train|val|test)", name)
    return f"clinc150/{name.replace('_', '-').replace('val', 'dev')}.jsonl" if is_split else None


def _single(licence: str, url: str, folder: str) -> Resource:
    return Resource(licence, [Download((url,), f"{folder}/{url.rpartition('/')[2]}")])


CATALOGUE = {
    "schuster": Resource("CC BY-SA", [Download(_SCHUSTER, _schuster_member)]),
    "massive": Resource("CC BY 4.0", [Download((_MASSIVE,), _massive_member, _tar_members)]),
    "clinc150": Resource("CC BY 3.0", [Download((_CLINC,), _clinc_member, _clinc_splits)]),
    "atis": Resource(
        "none stated; derived from corpora that the LDC licenses",
        [
            Download((f"{_ATIS}/{split}/{name}",), f"atis/{split}/{name}")
            for split in ("train", "valid", "test")
            for name in ("seq.in", "seq.out", "label")
        ],
    ),
    "glove": Resource(
        "PDDL", [Download(("https://nlp.stanford.edu/data/glove.6B.zip",), _glove_member)]
    ),
    **{
        f"muse-{code}": _single(
            _NON_COMMERCIAL, f"{_FACEBOOK}/arrival/vectors/wiki.multi.{code}.vec", "vectors"
        )
        for code in ("en", "es", "de")
    },
    **{
        f"fasttext-{code}": _single(
            "CC BY-SA 3.0", f"{_FACEBOOK}/fasttext/vectors-aligned/wiki.{code}.align.vec", "vectors"
        )
        for code in ("en", "es", "th")
    },
    **{
        f"dictionary-en-{code}": _single(
            _NON_COMMERCIAL, f"{_FACEBOOK}/arrival/dictionaries/en-{code}.txt", "dictionaries"
        )
        for code in ("es", "de", "th")
    },
}
