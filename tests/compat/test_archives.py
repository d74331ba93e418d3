import io
import json
import random
import tarfile
import tempfile
from pathlib import Path

import pytest
import torch
from allennlp.models import load_archive

from tests.helpers import allennlp


class Payload:
    """Makes a file when it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def changed(archive, path, files):
    """A copy in which `files` have other bytes or, if None, are left out."""
    with tarfile.open(archive) as source, tarfile.open(path, "w:gz") as copy:
        for member in source:
            if member.name not in files:
                copy.addfile(member, source.extractfile(member))
        for name, content in files.items():
            if content is not None:
                member = tarfile.TarInfo(name)
                member.size = len(content)
                copy.addfile(member, io.BytesIO(content))
    return path


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    return tmp_path / "scratch"


@pytest.mark.parametrize("seed", range(6))
def test_a_flipped_bit_or_a_lost_end_is_refused(seed, demo_archive, tmp_path, scratch):
    content = bytearray(demo_archive.read_bytes())
    place = random.Random(seed).randrange(100, len(content))
    content[place] ^= 1
    (tmp_path / "model.tar.gz").write_bytes(content if seed % 2 else content[:place])
    with pytest.raises(Exception, match="damaged or not a model archive"):
        load_archive(tmp_path / "model.tar.gz")
    assert not any(scratch.iterdir())


@pytest.mark.parametrize("part", ["weights.th", "config.json"])
def test_a_missing_part_is_named(part, demo_archive, tmp_path):
    with pytest.raises(tarfile.ReadError, match="it lacks"):
        load_archive(changed(demo_archive, tmp_path / "model.tar.gz", {part: None}))


def test_only_tensors_are_unpickled(demo_archive, tmp_path):
    content = io.BytesIO()
    torch.save({"weight": Payload(tmp_path / "ran")}, content)
    archive = changed(demo_archive, tmp_path / "model.tar.gz", {"weights.th": content.getvalue()})
    with pytest.raises(Exception, match="something other than tensors"):
        load_archive(archive)
    assert not (tmp_path / "ran").exists()


def test_a_newer_format_is_refused_before_its_unknown_parts(demo_archive, tmp_path):
    files = {
        "xslot/format.json": b'{"version": 999}',
        "config.json": json.dumps({"dataset_reader": {"type": "xslot_to_come"}}).encode(),
    }
    archive = changed(demo_archive, tmp_path / "model.tar.gz", files)
    assert "Upgrade xslot-plugin" in allennlp("predict", archive, "-", fails=True).stderr
