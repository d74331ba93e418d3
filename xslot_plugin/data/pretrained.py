"""Hugging Face encoders. `transformers` is slow to import, and most models do without it."""

import logging
import re
from pathlib import Path
from typing import Any

from xslot_plugin.data.errors import UserError
from xslot_plugin.data.licences import Record, record_licence

DEFAULT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def load_pretrained(loader: str, name: str, **options: Any) -> Any:
    """Calls `transformers.<loader>.from_pretrained` on a model's name or folder."""
    import transformers

    logging.getLogger("httpx").setLevel(logging.WARNING)  # Else each request is logged.
    try:
        return getattr(transformers, loader).from_pretrained(name, **options)
    except Exception as error:  # The hub's client raises errors of several libraries.
        cause = str(error).partition("\n")[0]
        raise UserError(
            f"The encoder {name!r} could not be loaded. Check its name and the network, or name "
            f"a folder that holds it. ({cause})"
        ) from error


def save_tokenizer(tokenizer: Any, folder: Path) -> None:
    backend = tokenizer.backend_tokenizer
    backend.no_padding()
    backend.no_truncation()
    backend.save(str(folder / "tokenizer.json"), pretty=False)


def save_encoder(name: str, folder: Path) -> None:
    """A copy that loads with no network."""
    for loader in ("AutoTokenizer", "AutoModel"):
        load_pretrained(loader, name).save_pretrained(folder)
    record_licence(folder / "config.json", licence_record(name))


def licence_record(name: str) -> Record:
    """From the model's card."""
    from transformers.utils import cached_file

    try:
        card = Path(cached_file(name, "README.md") or "").read_text(encoding="utf-8")
    except OSError:
        card = ""
    stated = re.search(r"^license:\s*(\S.*)", card, re.MULTILINE)
    return {"source": name, "licence": stated[1] if stated else "unknown: see the model's card"}
