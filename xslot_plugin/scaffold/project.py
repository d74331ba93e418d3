"""The folder that `init` writes."""

import tempfile
from dataclasses import dataclass, field
from functools import cached_property
from itertools import starmap
from pathlib import Path

from xslot.errors import UserError
from xslot.files.atomic import write_text
from xslot.formats import json_lines, rasa
from xslot.formats.data_file import DataFile
from xslot.formats.translations import Translation, write_translations
from xslot.text.utterance import Utterance
from xslot_plugin.crosslingual.dictionaries import ProjectDictionary
from xslot_plugin.crosslingual.spaces import ANY_LANGUAGES
from xslot_plugin.data.pretrained import save_encoder
from xslot_plugin.data.subwords import write_subword_table
from xslot_plugin.scaffold import recipes
from xslot_plugin.scaffold.edits import install, recorded_files
from xslot_plugin.scaffold.encoders import EncoderChoice, describe

_LIBRARY = Path(__file__).parent.parent / "jsonnet"


@dataclass
class Project:
    folder: Path
    recipe: str
    stages: list[recipes.Stage]
    encoder: str
    vectors: dict[str, str] = field(default_factory=dict)
    targets: list[str] = field(default_factory=list)
    source: str | None = None
    # Of the training data, for their synonyms, lookup tables and regexes
    files: list[DataFile] = field(default_factory=list)
    text: list[Utterance] = field(default_factory=list)
    is_taught: bool = False
    dictionaries: dict[str, ProjectDictionary] = field(default_factory=dict)
    has_teacher: bool = False  # A fine-tuned model is trained first, to teach this one.
    similar_words: ProjectDictionary | None = None
    translations: dict[tuple[str, str], list[Translation]] = field(
        default_factory=dict
    )  # By split and language

    @property
    def translated_rows(self) -> int:
        return sum(len(rows) for (split, _), rows in self.translations.items() if split == "train")

    @cached_property
    def tuned_encoder(self) -> EncoderChoice | None:
        return describe(self.encoder) if self._tunes_encoder else None

    @property
    def _tunes_encoder(self) -> bool:
        return self.recipe == "accurate" or self.has_teacher

    @property
    def _has_subwords(self) -> bool:
        return self.recipe != "accurate" and not self.vectors

    def paths(self) -> list[Path]:
        """Lists all that `write` may replace."""
        names = [f"{stage.name}.jsonnet" for stage in self.stages]
        names += [*self._rows(), *map(recipes.dictionary_file, [*self.targets, ANY_LANGUAGES])]
        names += ["lib", recipes.RESOURCES, *starmap(recipes.translations_file, self.translations)]
        if self._tunes_encoder:
            names.append(recipes.ENCODER)
        if self._has_subwords:
            names.append(recipes.SUBWORDS)
        if self.has_teacher:
            names += [recipes.TEACHER, recipes.SIMILAR_WORDS]
        return [*(self.folder / name for name in names), *recorded_files(self.folder)]

    def write(self) -> list[str]:
        """Writes the project, and gives what must be said about files that the user edited."""
        try:
            if self._tunes_encoder:
                save_encoder(self.encoder, self.folder / recipes.ENCODER)
            if self._has_subwords:
                write_subword_table(self.encoder, self.folder / recipes.SUBWORDS)
            self.folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".draft-", dir=self.folder) as draft:
                self._write_text_files(Path(draft))
                return list(install(Path(draft), self.folder))
        except OSError as error:
            raise UserError(f"{self.folder}: could not be written ({error}).") from error

    def _write_text_files(self, folder: Path) -> None:
        for file in _LIBRARY.iterdir():
            write_text(folder / "lib" / file.name, file.read_text(encoding="utf-8"))
        for name, rows in self._rows().items():
            json_lines.write(folder / name, rows)
        for language, dictionary in self.dictionaries.items():
            dictionary.write(folder / recipes.dictionary_file(language))
        for key, translations in self.translations.items():
            write_translations(folder / recipes.translations_file(*key), translations)
        if self.similar_words is not None:
            self.similar_words.write(folder / recipes.SIMILAR_WORDS)
        if any(file.synonyms or file.lookups or file.patterns for file in self.files):
            rasa.write_resources(folder / recipes.RESOURCES, self.files)
        for name, text in self._configs().items():
            write_text(folder / name, text)

    @property
    def _text_file(self) -> str:
        return recipes.TAUGHT if self.is_taught else recipes.UNLABELLED

    def _rows(self) -> dict[str, list[Utterance]]:
        files = {self._text_file: self.text}
        for stage in self.stages:
            files |= {stage.data_file("train"): stage.train, stage.data_file("dev"): stage.dev}
        return {name: rows for name, rows in files.items() if rows}

    def _configs(self) -> dict[str, str]:
        resources = recipes.Resources(
            self.targets,
            self.source,
            self.vectors,
            list(map(recipes.dictionary_file, self.dictionaries)),
            self._text_file if self.text else None,
            has_synonyms=any(file.synonyms for file in self.files),
            has_lookups=any(file.lookups or file.patterns for file in self.files),
            encoder=self.tuned_encoder,
            has_teacher=self.has_teacher,
            translated_rows=self.translated_rows,
        )
        for split, language in self.translations:
            resources.translations.setdefault(split, []).append(language)
        plans = {f"{stage.name}.jsonnet": (self.recipe, stage) for stage in self.stages}
        if self.has_teacher:
            plans[recipes.TEACHER] = "accurate", self.stages[-1]
        return {name: recipes.jsonnet(name, *plan, resources) for name, plan in plans.items()}
