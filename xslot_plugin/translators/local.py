"""Translates with a Hugging Face model on this machine."""

from collections.abc import Sequence

import torch

from xslot.errors import UserError
from xslot.text.languages import primary_language
from xslot.text.utterance import Utterance
from xslot_plugin.data.pretrained import load_pretrained
from xslot_plugin.modules.cpu.accelerate import accelerate
from xslot_plugin.translators.names import language_name


class LocalTranslator:
    """Runs a sequence-to-sequence model on text without marks, which such models garble.

    `prefix` stands before each text. T5 models get their task prefix unless another is given.
    """

    tries = 1

    def __init__(self, name: str, target: str, prefix: str | None = None) -> None:
        self._tokenizer = load_pretrained("AutoTokenizer", name)
        device = "cuda" if torch.cuda.is_available() else "cpu"
        self._model = load_pretrained("AutoModelForSeq2SeqLM", name).to(device).eval()
        accelerate(self._model)
        self._target, self._prefix = target, prefix

    @torch.inference_mode()
    def __call__(self, rows: Sequence[Utterance]) -> list[str | None]:
        source, prefix, options = rows[0].language or "en", self._prefix, {}
        if prefix is None and "t5" in self._model.config.model_type:
            names = (language_name(primary_language(e) or e) for e in (source, self._target))
            prefix = f"translate {' to '.join(names)}: "
        if hasattr(self._tokenizer, "src_lang"):  # M2M-100 and NLLB are told both by tokens.
            self._tokenizer.src_lang = self._code(source)[0]
            options["forced_bos_token_id"] = self._code(self._target)[1]
        texts = [f"{prefix or ''}{row.text}" for row in rows]
        inputs = self._tokenizer(texts, return_tensors="pt", padding=True).to(self._model.device)
        limit = 3 * inputs["input_ids"].size(1) + 10
        outputs = self._model.generate(**inputs, **options, max_length=limit, do_sample=False)
        decoded = self._tokenizer.batch_decode(outputs, skip_special_tokens=True)
        # A piece that the model cannot write would leave a hole in the text.
        has_hole = (outputs == (self._tokenizer.unk_token_id or -1)).any(dim=1).tolist()
        return ["" if hole else text for text, hole in zip(decoded, has_hole, strict=True)]

    def _code(self, language: str) -> tuple[str, int]:
        """Finds a multilingual model's own code for a language, and the id of its token."""
        from langcodes import Language

        whole, known = Language.get(language).maximize(), self._tokenizer.get_vocab()
        short, long = whole.language or "", f"{whole.to_alpha3()}_{whole.script}"
        for code, token in ((short, f"__{short}__"), (long, long)):
            if token in known:
                return code, known[token]
        raise UserError(f"The model has no code for {language}. Choose a model for that language.")
