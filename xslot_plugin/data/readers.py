import logging
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from allennlp.data import DatasetReader, Instance, Token, TokenIndexer
from allennlp.data.fields import LabelField, TextField
from allennlp.data.token_indexers import SingleIdTokenIndexer

from xslot.errors import UserError
from xslot.files.store import open_store, stored
from xslot.formats.data_file import DataFile
from xslot.formats.paths import DataPaths
from xslot.formats.reading import FORMATS, read_files
from xslot.formats.row_policy import RowPolicy
from xslot.formats.synonyms import Synonyms
from xslot.formats.translations import Translation, read_translations
from xslot.formats.unlabelled import read_unlabelled
from xslot.text.tokens import normalize_word
from xslot.text.utterance import Utterance
from xslot.text.wording import RowDigests
from xslot_plugin.data.indexers.word_indexer import UNLABELLED_LANGUAGES, LanguageToken
from xslot_plugin.data.labels import TASKS, LabelsField
from xslot_plugin.data.vocabulary import UtteranceField

logger = logging.getLogger(__name__)


class Metadata(TypedDict):
    words: list[str]  # Stock models look for these.
    utterance: Utterance
    unaugmented: NotRequired[str]  # The text of the training row that it was made from


@DatasetReader.register("xslot")
class UtteranceReader(DatasetReader):
    """Reads any supported format. Its options are described in docs/components.md."""

    formats: Collection[str] = FORMATS

    def __init__(
        self,
        token_indexers: dict[str, TokenIndexer] | None = None,
        task: str = "slots",
        lowercase: bool = True,
        on_bad_row: str = "stop",
        exclude_intents: list[str] | None = None,
        encoding: str | None = None,
        synonyms: Any = None,
        max_instances: int | None = None,
        serialization_dir: str | None = None,
    ) -> None:
        super().__init__(max_instances=max_instances, serialization_dir=serialization_dir)
        _check_choice("task", task, TASKS)
        _check_choice("on_bad_row", on_bad_row, ("stop", "skip"))
        self.training_rows: RowDigests | None = None  # Known once an archive is loaded.
        if serialization_dir is not None:
            self.training_rows = RowDigests.load(open_store(serialization_dir))
        self.token_indexers = token_indexers or {"tokens": SingleIdTokenIndexer()}
        self.labels = TASKS[task]
        self.lowercase = lowercase
        how_to_skip = 'set "on_bad_row": "skip" in the reader'
        needs = ["slots" if kind.per_token else "intent" for kind in self.labels]
        self._policy = RowPolicy(on_bad_row == "skip", exclude_intents or (), how_to_skip, needs)
        self.synonyms = stored_synonyms(synonyms, encoding, serialization_dir)
        self._encoding = encoding

    def utterances(self, paths: DataPaths, *, labelled: bool = True) -> list[Utterance]:
        policy = self._policy if labelled else self._policy.without_labels()
        return policy.required(self._files(paths), paths)[: self.max_instances]

    def translations(self, paths: DataPaths, rows: list[Utterance]) -> list[Translation]:
        return read_translations(
            paths, rows, replace(self._policy, tell=logger.info), self._encoding
        )

    def unlabelled(self, paths: DataPaths) -> list[Utterance]:
        files = read_unlabelled(paths, self._encoding)
        return self._policy.without_labels().required(files, paths)

    def unlabelled_instance(self, utterance: Utterance) -> Instance:
        """Makes an instance for the vocabulary, whose language gains no weights of its own."""
        instance = self.text_to_instance(replace(utterance, language=None))
        if utterance.language is not None:
            instance.add_field("language", LabelField(utterance.language, UNLABELLED_LANGUAGES))
        self.apply_token_indexers(instance)
        return instance

    def word(self, token: str) -> str:
        return normalize_word(token, lowercase=self.lowercase)

    def tokens(self, utterance: Utterance) -> list[Token]:
        pairs = zip(utterance.tokens, utterance.joined, strict=True)
        return [LanguageToken(self.word(each), utterance.language, on) for each, on in pairs]

    def text_to_instance(
        self, utterance: Utterance | list[Token], language: str | None = None
    ) -> Instance:
        if not isinstance(utterance, Utterance):  # As the stock predictors call it.
            utterance = Utterance.from_tokens([each.text for each in utterance], language=language)
        fields = {
            "tokens": TextField(self.tokens(utterance)),
            "metadata": UtteranceField(metadata(utterance)),
        }
        if utterance.slots is not None or utterance.intent is not None:
            fields |= {kind.name: LabelsField(kind, utterance) for kind in self.labels}
        return Instance(fields)

    def apply_token_indexers(self, instance: Instance) -> None:
        instance["tokens"].token_indexers = self.token_indexers

    def _read(self, file_path: DataPaths) -> Iterator[Instance]:
        return map(self.text_to_instance, self.utterances(file_path))

    def _files(self, paths: DataPaths) -> Iterator[DataFile]:
        for file in read_files(paths, self.formats, self._encoding):
            for note in file.describe_notes():
                logger.warning(note)
            yield file


@DatasetReader.register("xslot_schuster")
class SchusterReader(UtteranceReader):
    formats = ("Schuster TSV", "CoNLL")


@DatasetReader.register("xslot_atis")
class AtisReader(UtteranceReader):
    formats = ("ATIS folder", "ATIS lines", "table")


def stored_synonyms(
    paths: DataPaths,
    encoding: str | None,
    serialization_dir: str | None,
    earlier: Synonyms | None = None,
) -> Synonyms:
    """Reads synonyms from data files once, and keeps them in the archive. Later entries win."""

    def write(folder: Path) -> None:
        table = dict(earlier.table) if earlier else {}
        for file in read_files(paths, encoding=encoding):
            table |= file.synonyms
        Synonyms(table).save(folder)

    if not paths:
        return Synonyms()
    # One name whatever the paths, which may be overridden or gone by prediction time.
    with stored(serialization_dir, "synonyms", None, write) as folder:
        return Synonyms.load(folder)


def metadata(utterance: Utterance) -> Metadata:
    return {"words": list(utterance.tokens), "utterance": utterance}


def _check_choice(option: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise UserError(f'The reader\'s "{option}" is {value!r}; choose {" or ".join(choices)}.')
