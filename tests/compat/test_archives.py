import io
import json
import random
import shutil
import tarfile
import tempfile
from pathlib import Path

import pytest
import torch
from allennlp.models import load_archive

from tests.helpers import FIXTURES, allennlp, demo_config, train_here, written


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


@pytest.mark.parametrize(
    "name", ["subprocess.run", "subprocess.Popen", "venv.__main__.main", "torch.save"]
)
def test_a_config_builds_only_classes_of_the_expected_kind(name, demo_archive, tmp_path):
    config = load_archive(demo_archive).config.as_dict(quiet=True)
    config["model"]["encoder"] = {"type": name, "args": ["touch", str(tmp_path / "ran")]}
    archive = changed(
        demo_archive, tmp_path / "a.tar.gz", {"config.json": json.dumps(config).encode()}
    )
    with pytest.raises(Exception, match="is not a Seq2SeqEncoder class"):
        load_archive(archive)
    assert not (tmp_path / "ran").exists()


def test_a_config_cannot_import_files(demo_archive, tmp_path):
    files = {"config.json": b"{ secret: importstr 'secret.txt' }"}
    with pytest.raises(tarfile.ReadError, match="not JSON"):
        load_archive(changed(demo_archive, tmp_path / "model.tar.gz", files))


def test_an_archive_holds_no_path_owner_or_order_of_words(tmp_path):
    shutil.copytree(FIXTURES, tmp_path / "private")
    rows = "text,intent\nzed is on [555](number),call\nann is on [777](number),call\n"
    written(tmp_path, "private/train-en.conllu", rows)
    text = json.dumps(demo_config("{ hidden_size:: 8 }", epochs=1))
    train_here(json.loads(text.replace("fixtures", str(tmp_path / "private"))), tmp_path / "run")
    shutil.rmtree(tmp_path / "private")
    with tarfile.open(tmp_path / "run/model.tar.gz") as archive:
        files = {each.name: archive.extractfile(each).read() for each in archive if each.isfile()}
        assert not any(each.uname or each.uid for each in archive)
    assert not any(b"private" in content or b"zed is" in content for content in files.values())
    for name in ("tokens", "training_words"):
        words = [
            line[3:]
            for line in files[f"vocabulary/{name}.txt"].decode().splitlines()
            if line.startswith("en ")
        ]
        assert words == ["555", "777", "ann", "is", "on", "zed"]
    assert (
        "zed is on 555" in load_archive(tmp_path / "run/model.tar.gz").dataset_reader.training_rows
    )


def test_it_loads_with_no_home_and_no_bfloat16(demo_archive, tmp_path):
    home = written(tmp_path, "file", "") / "home"
    environment = {
        "HOME": str(home),
        "ALLENNLP_CACHE_ROOT": str(home),
        "ONEDNN_MAX_CPU_ISA": "AVX2",
    }
    options = "-o", json.dumps({"model.precision": "bfloat16"})
    request = '{"text": "order soup", "language": "en"}'
    done = allennlp("predict", demo_archive, "-", *options, stdin=request, env=environment)
    assert json.loads(done.stdout)["tags"] == ["O", "B-dish"]
