"""Asks a translator for the rows that are missing, and checks each reply."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Protocol

from more_itertools import chunked
from tqdm import tqdm

from xslot.errors import RowError, UserError
from xslot.formats.translations import as_source, unmarked
from xslot.text.utterance import Utterance
from xslot.text.wording import wording
from xslot_plugin.translators.table import TranslationTable

_LONGER, _SLACK = (
    4,
    30,
)  # A translation has at most so many times the source's characters, plus some.
_HOPELESS_BATCHES = 5
_SAME_IN_ANY_LANGUAGE = 2  # Words, as in "ok" or a name


class Translator(Protocol):
    tries: int  # For one row. More than one helps only where replies vary.

    def __call__(self, rows: Sequence[Utterance]) -> list[str | None]:
        """Translates rows of one language. None stands for no usable reply."""


def fill(table: TranslationTable, translate: Translator, batch_size: int) -> Counter[str]:
    """Fills what it can, and counts why the other rows stay empty."""
    by_language = defaultdict(list)
    for row in table.unfilled():
        by_language[row.language].append(row)
    causes: Counter[str] = Counter()
    failed_batches, total = 0, sum(map(len, by_language.values()))
    with tqdm(total=total, desc="Translating", unit="row", disable=None) as progress:
        for rows in by_language.values():
            for batch in chunked(sorted(rows, key=lambda row: len(row.text)), batch_size):
                problems = _fill_batch(table, translate, batch)
                causes.update(problems)
                failed_batches = failed_batches + 1 if len(problems) == len(batch) else 0
                if failed_batches == _HOPELESS_BATCHES:
                    raise UserError(
                        f"{_HOPELESS_BATCHES} batches in a row gave no translation: "
                        f"{problems[0]}. Try another model, or a smaller --batch-size."
                    )
                progress.update(len(batch))
    return causes


def _fill_batch(table: TranslationTable, translate: Translator, rows: list[Utterance]) -> list[str]:
    failed: list[tuple[Utterance, str]] = []
    for _ in range(translate.tries):
        failed, replies = [], []
        for row, reply in zip(rows, translate(rows), strict=True):
            try:
                replies.append((row, _checked(row, reply)))
            except RowError as error:
                failed.append((row, str(error)))
        table.fill(replies)
        if not (rows := [row for row, _ in failed]):
            break
    return [cause for _, cause in failed]


def _checked(source: Utterance, reply: str | None) -> str:
    """Gives the text to keep. It loses marks that are not the source's, to be projected later."""
    if reply is None:
        raise RowError("the reply was cut off, or not in the form asked for")
    try:
        row = unmarked(" ".join(reply.split()), source, None)
    except RowError:
        raise RowError("the reply had broken marks") from None
    if not row.tokens:
        raise RowError("the reply was empty")
    if len(row.text) > _LONGER * len(source.text) + _SLACK:
        raise RowError("the reply was far too long")
    if len(source.tokens) > _SAME_IN_ANY_LANGUAGE and wording(row.text) == wording(source.text):
        raise RowError("the reply was not translated")
    return as_source(row)
