"""Archives and vocabularies that are written and read back whole."""

import functools
import tarfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from xslot_compat.archives import CheckedArchive, naming_damage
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
    load_readers = archival._load_dataset_readers

    def load(config: Any, serialization_dir: Any) -> Any:
        if Path(serialization_dir, "xslot", "format.json").exists():
            from xslot_plugin.data.store import open_store

            open_store(serialization_dir)
        return load_readers(config, serialization_dir)

    archival._load_dataset_readers = load


@mends("commands.train")
def write_archives_whole(train: Any) -> None:
    """A kill or a full disk would leave half an archive, perhaps in the place of a good one."""
    archive_model = train.archive_model

    def archive(serialization_dir: Any, **kwargs: Any) -> None:
        from xslot_plugin.data.store import written_whole

        with written_whole(Path(serialization_dir, "model.tar.gz")) as draft:
            archive_model(serialization_dir, archive_path=draft, **kwargs)

    train.archive_model = archive


@mends("data.vocabulary")
def keep_carriage_returns(vocabulary: Any) -> None:
    """A token that ends in a carriage return loses it, unless only true CRLF files are split so."""

    def split(text: str) -> list[str]:
        return text.split("\r\n" if text.count("\r\n") == text.count("\n") else "\n")

    vocabulary._NEW_LINE_REGEX = SimpleNamespace(split=split)
