import os
import shutil
import tempfile

# Before AllenNLP reads it: tests leave the user's cache alone.
os.environ["ALLENNLP_CACHE_ROOT"] = tempfile.mkdtemp(prefix="xslot-tests-")
if "PYTEST_XDIST_WORKER" in os.environ:  # Each worker has a core.
    os.environ["OMP_NUM_THREADS"] = "1"

import pytest
import torch
from filelock import FileLock
from hypothesis import settings

from tests.helpers import FIXTURES, ROOT, allennlp

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.register_profile(
    "long", max_examples=5000, derandomize=False, deadline=5000, database=None
)
settings.load_profile("seeded")


def pytest_unconfigure():
    shutil.rmtree(os.environ["ALLENNLP_CACHE_ROOT"], ignore_errors=True)


@pytest.fixture(autouse=True)
def _seeded_at_root(monkeypatch):
    monkeypatch.chdir(ROOT)
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def demo_run(tmp_path_factory):
    """The demo, trained by the real program on files that are then deleted."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "demo"
    with FileLock(f"{folder}.lock"):  # The workers share one run.
        if not folder.exists():
            shutil.copytree(FIXTURES, folder / "fixtures")
            allennlp("train", ROOT / "training_configs/demo.jsonnet", "-s", "run", cwd=folder)
            shutil.rmtree(folder / "fixtures")
    return folder / "run"


@pytest.fixture(scope="session")
def demo_archive(demo_run):
    return demo_run / "model.tar.gz"


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """A random BERT whose pieces are letters and a few words."""
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("encoder")
    letters = "abcdefghijklmnopqrstuvwxyz0123456789?"
    words = ["alarm", "wake", "weather", "order", "the", "in"]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words, *letters]
    pieces += [f"##{letter}" for letter in letters]
    BertTokenizer(vocab={piece: i for i, piece in enumerate(pieces)}).save_pretrained(folder)
    sizes = {"hidden_size": 24, "intermediate_size": 32, "num_attention_heads": 2}
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(pieces), num_hidden_layers=1, **sizes)).save_pretrained(
        folder
    )
    (folder / "README.md").write_text("---\nlicense: mit\n---\n")
    return folder
