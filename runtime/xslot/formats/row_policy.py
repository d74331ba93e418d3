"""Which rows of the data are used, and what the user is told about the others."""

import logging
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace

from xslot.errors import UserError
from xslot.formats.data_file import DataFile, where
from xslot.text.utterance import Utterance

logger = logging.getLogger(__name__)

_SHOWN_BAD_ROWS = 10


@dataclass
class RowPolicy:
    """Stops at bad rows or skips them, and leaves out the rows of excluded intents."""

    skip_bad_rows: bool
    excluded_intents: Collection[str]
    how_to_skip: str
    needs: Collection[str] = ("slots", "intent")  # A row must have one of these, if any are named.
    tell: Callable[[str], None] = logger.warning

    def usable(self, files: Iterable[DataFile]) -> list[Utterance]:
        return [utterance for file in files for utterance in self._usable_in(file)]

    def required(self, files: Iterable[DataFile], source: object) -> list[Utterance]:
        """Gives the usable rows, of which there must be some."""
        if not (utterances := self.usable(files)):
            raise UserError(f"{source}: no utterances to read.")
        return utterances

    def without_labels(self) -> RowPolicy:
        return replace(self, needs=())

    def _usable_in(self, file: DataFile) -> list[Utterance]:
        usable, excluded = [], []
        for line, utterance in zip(file.line_numbers, file.utterances, strict=True):
            if utterance.intent in self.excluded_intents:
                excluded.append(line)
            elif not self.needs or any(getattr(utterance, name) is not None for name in self.needs):
                usable.append(utterance)
            else:
                wanted = ("slot labels" if name == "slots" else name for name in self.needs)
                file.add_bad_row(line, f"the row has no {' and no '.join(wanted)}", utterance.text)
        file.bad_rows.sort()
        problems = file.describe_bad_rows()
        if problems and not self.skip_bad_rows:
            first = file.describe(file.bad_rows[0], f" Fix the row, or {self.how_to_skip}.")
            others = problems[1:_SHOWN_BAD_ROWS]
            total = [f"The file has {len(problems):,} bad rows in all."] if others else []
            raise UserError("\n".join([first, *others, *total]))
        if problems:
            self.tell("\n".join([f"{file.path}: skipped {len(problems):,} bad rows:", *problems]))
        if excluded:
            self.tell(f"{file.path}: left out rows of an excluded intent ({where(excluded)})")
        return usable
