"""The dictionaries that `init` writes into a project: one for each target language."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from xslot.errors import UserError
from xslot.files.licences import copy_licence
from xslot.formats.dictionary import Dictionary, read_dictionary, write_dictionary
from xslot.formats.paths import data_paths
from xslot.text.languages import primary_language
from xslot.text.tokens import normalize_word
from xslot.text.utterance import Utterance
from xslot_plugin.crosslingual.induction import Inducer
from xslot_plugin.crosslingual.spaces import ANY_LANGUAGES, Space

_SCARCE_ROWS = 500


@dataclass
class ProjectDictionary:
    """Translations of the training words, and the user's files that gave some of them."""

    entries: Dictionary = field(default_factory=dict)
    origins: list[Path] = field(default_factory=list)

    def write(self, path: Path) -> None:
        write_dictionary(path, self.entries)
        if self.origins:
            copy_licence(self.origins[0], path, *self.origins[1:])


def source_language(train: list[Utterance]) -> str | None:
    """Finds the language with most rows, from which all dictionaries translate."""
    return Counter(each.language for each in train).most_common(1)[0][0]


def scarce_languages(train: list[Utterance]) -> set[str]:
    """Finds the languages small enough to gain more from code-switching than its noise costs."""
    sizes = Counter(each.language for each in train)
    limit = min(_SCARCE_ROWS, max(sizes.values()) // 10)
    return {language for language, size in sizes.items() if language and size <= limit}


def given_dictionaries(
    paths: list[str], train: list[Utterance], encoding: str | None
) -> dict[str, ProjectDictionary]:
    source = source_language(train)
    tokens = {token for each in train if each.language == source for token in each.tokens}
    words = set(map(normalize_word, tokens))
    dictionaries: dict[str, ProjectDictionary] = defaultdict(ProjectDictionary)
    for path, target, _, own_encoding in data_paths(paths):
        if target is None:
            raise UserError(f"--dictionary {path}: name the language it leads to, as de={path}.")
        whole = read_dictionary(path, own_encoding, encoding)
        entries = {word: translations for word, translations in whole.items() if word in words}
        backwards = words & {each for translations in whole.values() for each in translations}
        if len(entries) <= len(backwards - {word for word in whole if word in whole[word]}):
            raise UserError(
                f"{path}: its first column has {len(entries)} of the training words and its second "
                f"{len(backwards)}. The first must be in the largest training language, {source}."
            )
        own = dictionaries[target]
        own.entries |= {word: own.entries.get(word, {}) | each for word, each in entries.items()}
        own.origins.append(path)
    return dict(dictionaries)


def with_induced(
    given: dict[str, ProjectDictionary],
    targets: list[str],
    train: list[Utterance],
    unlabelled: list[Utterance],
    space: Space,
) -> dict[str, ProjectDictionary]:
    source = source_language(train)
    induce = Inducer(space, source, [each for each in train if each.language == source])
    dictionaries = dict(given)
    for target in targets:
        language = primary_language(target)
        if language == primary_language(source):
            continue
        text = [
            each for each in (*train, *unlabelled) if primary_language(each.language) == language
        ]
        own = given.get(target, ProjectDictionary())
        print(
            f"Finding translations into {target}, with {len(text):,} of its utterances.", flush=True
        )
        if entries := induce(target, text, own.entries):
            dictionaries[target] = ProjectDictionary(entries, own.origins)
        elif ANY_LANGUAGES not in dictionaries and (entries := induce(ANY_LANGUAGES, [], {})):
            print(f"There is no list of the words of {target}, so words of any language stand in.")
            dictionaries[ANY_LANGUAGES] = ProjectDictionary(entries)
    return dictionaries


def similar_words(train: list[Utterance], space: Space) -> ProjectDictionary:
    """Finds words that are near in meaning to the training words, in their own language."""
    source = source_language(train)
    induce = Inducer(space, source, [each for each in train if each.language == source])
    return ProjectDictionary(induce.neighbours(source or "en", count=20, decay=0.93))
