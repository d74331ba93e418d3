"""Teaches a small model from a larger one, which is trained first inside the same run."""

from collections import defaultdict
from pathlib import Path
from random import Random
from typing import Any

from allennlp.training import TrainerCallback
from filelock import FileLock

from xslot.errors import UserError
from xslot.formats import json_lines
from xslot.formats.dictionary import read_dictionary
from xslot.formats.reading import read_file
from xslot.text.utterance import MAX_CHARACTERS, Utterance
from xslot_plugin.data.augmenters.code_switching import CodeSwitch
from xslot_plugin.data.loader import UtteranceLoader
from xslot_plugin.models.transfer import train_source
from xslot_plugin.modules.cpu.precision import quick_precision
from xslot_plugin.predictors.predictor import load_predictor
from xslot_plugin.training.trainer import FastTrainer


@TrainerCallback.register("xslot_teacher")
class Teacher(TrainerCallback):
    """Trains `source_config`, which then labels the unlabelled text and `rows` made-up rows.

    Those are training rows, cut and joined, with words replaced from `similar_words`. So the small
    model learns what the teacher knows of words that the training data lacks.
    """

    def __init__(
        self,
        serialization_dir: str,
        source_config: str,
        similar_words: str,
        source: str | None = "en",
        rows: int = 40_000,
    ) -> None:
        super().__init__(serialization_dir)
        self._config, self._rows = source_config, rows
        self._replace = CodeSwitch(similar_words, source)
        entries = read_dictionary(Path(similar_words))
        self._words = sorted({word for own in entries.values() for word in own})

    def on_start(self, trainer: FastTrainer, is_primary: bool = True, **kwargs: Any) -> None:
        loader = trainer.data_loader
        if not isinstance(loader, UtteranceLoader) or not loader.extra_rows:
            raise UserError('A teacher needs "extra_rows" in the "xslot" data loader.')
        run = Path(self.serialization_dir)
        archive, taught = run / "teacher" / "model.tar.gz", run / "taught.jsonl"
        with FileLock(run / "taught.lock"):  # Distributed workers all come here.
            if not taught.exists():
                train_source(self._config, archive)
                pool = self._made_up(loader.utterances) + loader.unlabelled
                device = trainer.cuda_device.index if trainer.cuda_device.type == "cuda" else -1
                backend = load_predictor(archive, device).backend
                with quick_precision(trainer.cuda_device):
                    predictions = backend.predict(pool)
                json_lines.write(taught, [each.labelled() for each in predictions])
        loader.use_extra(read_file(taught).utterances)

    def _made_up(self, rows: list[Utterance]) -> list[Utterance]:
        random, by_language = Random(0), defaultdict(list)
        for row in rows:
            by_language[row.language].append(row)
        made = {}
        for row in random.choices(rows, k=self._rows):
            tokens = row.tokens
            if random.random() < 0.4:
                other = random.choice(by_language[row.language]).tokens
                start = tokens[: random.randint(1, len(tokens))]
                tokens = start + other[random.randrange(len(other)) :]
            if random.random() < 0.5:  # A short row lets its one new word decide the labels.
                at = random.randrange(len(tokens))
                before, after = tokens[:at][-random.randint(1, 3) :], tokens[at + 1 :]
                tokens = (*before, random.choice(self._words), *after[: random.randint(0, 2)])
            if len(text := " ".join(tokens)) <= MAX_CHARACTERS:
                joined = Utterance.from_text(text, row.language)
                varied = self._replace.translate(joined, random, random.uniform(0, 0.5), 0)
                varied.language = row.language
                made[varied.text] = varied
        return [row for row in made.values() if row.tokens]
