"""Hugging Face encoders. `transformers` is slow to import, and most models do without it."""

import logging
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xslot.errors import UserError
from xslot.files.licences import Record, record_licence
from xslot_plugin.terminal import is_calm

if TYPE_CHECKING:  # It is slow to import.
    from transformers import PretrainedConfig, PreTrainedModel, PreTrainedTokenizerBase

DEFAULT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def load_pretrained(loader: str, name: str, **options: Any) -> Any:
    """Calls `transformers.<loader>.from_pretrained` on a model's name or folder."""
    import transformers

    logging.getLogger("httpx").setLevel(logging.WARNING)  # Else each request is logged.
    logging.getLogger("transformers.modeling_utils").addFilter(_is_worth_showing)
    if is_calm():
        from huggingface_hub.utils import enable_progress_bars

        transformers.logging.disable_progress_bar()
        if not os.environ.get("HF_HUB_DISABLE_PROGRESS_BARS"):
            enable_progress_bars()  # Those of downloads
    try:
        return getattr(transformers, loader).from_pretrained(
            name, trust_remote_code=False, **options
        )
    except Exception as error:  # The hub's client raises errors of several libraries.
        cause = str(error).partition("\n")[0]
        raise UserError(
            f"The encoder {name!r} could not be loaded. Check its name and the network, or name "
            f"a folder that holds it. ({cause})"
        ) from error


def _is_worth_showing(record: logging.LogRecord) -> bool:
    """Hides a load report that lists only weights that we never use, such as a model's own head."""
    report = record.getMessage()
    faults = re.findall(r"^(\S+) *\|.*(?:MISSING|MISMATCH|CONVERSION)", report, re.MULTILINE)
    return "LOAD REPORT" not in report or any("pooler." not in name for name in faults)


def load_encoder(
    name: str, config: PretrainedConfig | None = None, *, pretrained: bool = True
) -> PreTrainedModel:
    """Loads an encoder in float32, however it is stored. Of T5, it loads only that half."""
    import transformers

    config = config or load_pretrained("AutoConfig", name)
    has_own_class = type(config) in transformers.MODEL_FOR_TEXT_ENCODING_MAPPING
    if config.is_encoder_decoder and not has_own_class:
        raise UserError(
            f"{name} is a {config.model_type} model, whose encoder cannot be loaded alone. Name an "
            f"encoder, such as {DEFAULT_ENCODER}."
        )
    loader = "AutoModelForTextEncoding" if has_own_class else "AutoModel"
    if pretrained:
        return load_pretrained(loader, name, config=config).float()
    return getattr(transformers, loader).from_config(config, trust_remote_code=False).float()


def save_tokenizer(tokenizer: PreTrainedTokenizerBase, folder: Path) -> None:
    backend = tokenizer.backend_tokenizer
    backend.no_padding()
    backend.no_truncation()
    backend.save(str(folder / "tokenizer.json"), pretty=False)


def save_encoder(name: str, folder: Path) -> None:
    """Saves a copy of an encoder and its tokenizer, which loads with no network."""
    for part in (load_pretrained("AutoTokenizer", name), load_encoder(name)):
        part.save_pretrained(folder)
    record_licence(folder / "config.json", licence_record(name))


def licence_record(name: str) -> Record:
    """Reads an encoder's licence from its card."""
    from transformers.utils import cached_file

    try:
        card = Path(cached_file(name, "README.md") or "").read_text(encoding="utf-8")
    except OSError:
        card = ""
    stated = re.search(r"^license:\s*(\S.*)", card, re.MULTILINE)
    source = Path(name).resolve().name if Path(name).is_dir() else name  # It goes into archives.
    return {"source": source, "licence": stated[1] if stated else "unknown: see the model's card"}
