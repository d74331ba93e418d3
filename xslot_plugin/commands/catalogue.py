"""The public files that `fetch` knows."""

import re
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import NamedTuple


class Download(NamedTuple):
    """One file to fetch. `target` is its path or, for a zip, gives one for each wanted member."""

    urls: tuple[str, ...]  # Tried in order
    target: str | Callable[[str], str | None]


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
_NON_COMMERCIAL = "CC BY-NC 4.0 (no commercial use)"


def _schuster_member(name: str) -> str | None:
    pattern = r"(train|eval|test)-([a-z]{2})(?:_[A-Z]{2})?\.(conllu|tsv)"
    match = re.fullmatch(pattern, PurePosixPath(name).name)
    return match.expand(r"schuster/\2/\1-\2.\3") if match else None


def _glove_member(name: str) -> str | None:
    return f"vectors/{name}" if name == "glove.6B.100d.txt" else None


def _single(licence: str, url: str, folder: str) -> Resource:
    return Resource(licence, [Download((url,), f"{folder}/{url.rpartition('/')[2]}")])


CATALOGUE = {
    "schuster": Resource("CC BY-SA", [Download(_SCHUSTER, _schuster_member)]),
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
