"""A static table of an encoder's subwords, which gives any word an aligned vector offline."""

import shutil
from pathlib import Path

import numpy as np
from allennlp.common import FromParams

from xslot.errors import UserError
from xslot.files.licences import record_licence
from xslot.files.store import stored
from xslot_plugin.data.pretrained import (
    licence_record,
    load_encoder,
    load_pretrained,
    save_tokenizer,
)

_MAX_DIM = 256
_CODES, _SCALES = "codes.npy", "scales.npy"


class SubwordTable(FromParams):
    """Opens what `write_subword_table` saved. Row 0 is zeros, and row i + 1 is piece i."""

    def __init__(self, folder: str, serialization_dir: str | None = None) -> None:
        def copy(target: Path) -> None:
            if not Path(folder, _CODES).exists():
                raise UserError(
                    f"{folder}: no subword table is there. Build one with "
                    "`allennlp xslot vectors --subwords`."
                )
            shutil.copytree(folder, target, dirs_exist_ok=True)

        with stored(serialization_dir, "subwords", folder, copy) as kept:
            self.tokenizer_json = (kept / "tokenizer.json").read_bytes()
            self.codes: np.ndarray = np.load(kept / _CODES, mmap_mode="c")
            self.scales: np.ndarray = np.load(kept / _SCALES)


def write_subword_table(encoder: str, folder: Path) -> None:
    """Saves the encoder's input embeddings: centred, reduced by PCA and stored in 8 bits.

    Each is weighted by its piece's length, so that a stem counts for more than an ending.
    """
    tokenizer = load_pretrained("AutoTokenizer", encoder)
    embeddings = load_encoder(encoder).get_input_embeddings().weight
    table = embeddings.detach().numpy()[: len(tokenizer)]
    table = table - table.mean(axis=0)
    _, directions = np.linalg.eigh(table.T @ table)
    table = table @ directions[:, -_MAX_DIM:]
    peaks = np.abs(table).max(axis=1, keepdims=True).clip(min=1e-9)
    pieces = tokenizer.convert_ids_to_tokens(range(len(table)))
    lengths = np.array([len((piece or "").removeprefix("##")) for piece in pieces]).clip(min=1)
    folder.mkdir(parents=True, exist_ok=True)
    save_tokenizer(tokenizer, folder)
    record_licence(folder / _CODES, licence_record(encoder))
    np.save(folder / _SCALES, np.pad(peaks * lengths[:, None], ((1, 0), (0, 0))).astype(np.float32))
    np.save(folder / _CODES, np.pad(np.rint(127 * table / peaks), ((1, 0), (0, 0))).astype(np.int8))
