"""The dictionaries that `init` copies into a project."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from xslot_plugin.data.dictionary import Dictionary, read_dictionary, write_dictionary
from xslot_plugin.data.errors import UserError
from xslot_plugin.data.licences import copy_licence
from xslot_plugin.data.paths import data_paths
from xslot_plugin.data.tokenizer import normalize_word
from xslot_plugin.data.utterance import Utterance


@dataclass
class ProjectDictionary:
    """The entries of one file that translate training words."""

    source: str | None
    target: str
    origin: Path
    entries: Dictionary
    name: str

    def write(self, folder: Path) -> None:
        write_dictionary(folder / self.name, self.entries)
        copy_licence(self.origin, folder / self.name)


def project_dictionaries(
    paths: list[str], train: list[Utterance], encoding: str | None
) -> list[ProjectDictionary]:
    """Each translates from the largest training language."""
    ((source, _),) = Counter(each.language for each in train).most_common(1)
    tokens = Counter(token for each in train if each.language == source for token in each.tokens)
    words = set(map(normalize_word, tokens))
    dictionaries = []
    for number, (path, target, _) in enumerate(data_paths(paths), start=1):
        if target is None:
            raise UserError(f"--dictionary {path}: name the language it leads to, as de={path}.")
        whole = read_dictionary(path, encoding)
        entries = {word: translations for word, translations in whole.items() if word in words}
        backwards = words & {each for translations in whole.values() for each in translations}
        if len(entries) <= len(backwards):
            raise UserError(
                f"{path}: its first column has {len(entries)} of the training words and its second "
                f"{len(backwards)}. The first must be in the largest training language, {source}."
            )
        name = f"data/dictionary-{number}-{target}.tsv"
        dictionaries.append(ProjectDictionary(source, target, path, entries, name))
    return dictionaries
