"""Archives and vocabularies that are written and read back whole."""

import functools
import tarfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from xslot_compat.archives import CheckedArchive, naming_damage
from xslot_compat.hooks import hookable
from xslot_compat.imports import View
from xslot_compat.mends.table import mends


@mends("models.archival")
def check_archives(archival: Any) -> None:
    """An archive could write anywhere, load with changed bytes, or fail deep inside gzip."""
    # Weights barely compress, so be quick.
    archival.tarfile = View(tarfile, open=functools.partial(CheckedArchive.open, compresslevel=1))
    load_archive, extracted_archive = archival.load_archive, archival.extracted_archive

    @functools.wraps(load_archive)
    def load(archive_file: Any, *args: Any, **kwargs: Any) -> Any:
        with naming_damage(archive_file):
            return load_archive(archive_file, *args, **kwargs)

    @contextmanager
    def extracted(archive_file: Any, cleanup: bool = True) -> Iterator[str]:
        with ExitStack() as stack:
            with naming_damage(archive_file):
                folder = stack.enter_context(extracted_archive(archive_file, cleanup))
            yield folder

    archival.load_archive, archival.extracted_archive = load, extracted


@mends("models.archival")
def check_the_format_first(archival: Any) -> None:
    """A newer archive may name parts that we lack, and that error would hide the cause."""
    archival._load_dataset_readers = hookable(
        "load_dataset_readers", archival._load_dataset_readers
    )


@mends("models.archival")
def tell_when_weights_follow(archival: Any) -> None:
    """A part cannot tell that it is built only to be given saved weights, and fetches its own."""
    archival._load_model = hookable("load_model", archival._load_model)


@mends("common.file_utils")
def open_local_files_without_a_cache(file_utils: Any) -> None:
    """Opening any file makes a cache folder, which fails where the home folder is unwritable."""
    cached_path = file_utils.cached_path

    @functools.wraps(cached_path)
    def find(url_or_filename: Any, *args: Any, **kwargs: Any) -> str:
        written = str(url_or_filename)
        if args or kwargs.get("extract_archive") or "://" in written:
            return cached_path(url_or_filename, *args, **kwargs)
        if not (path := Path(written).expanduser()).exists():
            raise FileNotFoundError(f"file {written} not found")
        return str(path)

    file_utils.cached_path = find


@mends("data.vocabulary")
def open_vocabularies_to_plugins(vocabulary: Any) -> None:
    """Words that are equally rare are listed in the order of their sentences."""
    extend = vocabulary.Vocabulary._extend
    vocabulary.Vocabulary._extend = hookable("extend_vocabulary", extend, loads_plugins=False)


@mends("data.vocabulary")
def keep_carriage_returns(vocabulary: Any) -> None:
    """A token that ends in a carriage return loses it, unless only true CRLF files are split so."""

    def split(text: str) -> list[str]:
        return text.split("\r\n" if text.count("\r\n") == text.count("\n") else "\n")

    vocabulary._NEW_LINE_REGEX = SimpleNamespace(split=split)
