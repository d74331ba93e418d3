"""The translations that `init` copies into a project."""

from collections import defaultdict

from xslot.errors import UserError
from xslot.formats.row_policy import RowPolicy
from xslot.formats.translations import Translation, read_translations
from xslot.text.utterance import Utterance
from xslot.text.wording import wording


def split_translations(
    paths: list[str],
    train: list[Utterance],
    dev: list[Utterance],
    policy: RowPolicy,
    encoding: str | None,
) -> dict[tuple[str, str], list[Translation]]:
    """Sorts translations by split and language. None that dev has, or translates, is in train."""
    if not paths:
        return {}
    held = {wording(row.text) for row in dev}
    found = defaultdict(list)
    for each in read_translations(paths, dev + train, policy, encoding):
        is_held = not held.isdisjoint(wording(row.text) for row in each)
        found["dev" if is_held else "train", each.utterance.language or ""].append(each)
    for language in sorted({language for _, language in found}):
        trained, kept_back = (len(found.get((split, language), ())) for split in ("train", "dev"))
        print(f"{language}: {trained:,} translations to train on, and {kept_back:,} of dev rows.")
    if not any(split == "train" for split, _ in found):
        raise UserError("--translations: none of them translates a training row.")
    return dict(sorted(found.items()))
