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
        longest = max(map(len, self._tokenizer([row.text for row in rows])["input_ids"]))
        replies: list[str | None] = [None] * len(rows)
        # One row that repeats itself would keep the whole batch running to the last limit.
        for limit in (3 * longest // 2 + 4, 3 * longest + 25):
            if waiting := [place for place, reply in enumerate(replies) if reply is None]:
                found = self._generate([texts[place] for place in waiting], limit, options)
                for place, reply in zip(waiting, found, strict=True):
                    replies[place] = reply
        return replies

    def _generate(self, texts: list[str], limit: int, options: dict[str, int]) -> list[str | None]:
        """Gives None for a text whose translation reaches `limit` pieces, and so may be cut off."""
        inputs = self._tokenizer(texts, return_tensors="pt", padding=True).to(self._model.device)
        outputs = self._model.generate(**inputs, **options, max_length=limit, do_sample=False)
        decoded = self._tokenizer.batch_decode(outputs, skip_special_tokens=True)
        # A piece that the model cannot write would leave a hole in the text.
        has_hole = (outputs == (self._tokenizer.unk_token_id or -1)).any(dim=1).tolist()
        is_cut = (outputs[:, limit - 1 :] != self._tokenizer.pad_token_id).any(dim=1).tolist()
        return [
            None if cut else "" if hole else text
            for text, hole, cut in zip(decoded, has_hole, is_cut, strict=True)
        ]

    def _code(self, language: str) -> tuple[str, int]:
        """Finds a multilingual model's own code for a language, and the id of its token."""
        from langcodes import Language

        whole, known = Language.get(language).maximize(), self._tokenizer.get_vocab()
        short, long = whole.language or "", f"{whole.to_alpha3()}_{whole.script}"
        for code, token in ((short, f"__{short}__"), (long, long)):
            if token in known:
                return code, known[token]
        raise UserError(f"The model has no code for {language}. Choose a model for that language.")
