"""What `check` and `init` say about a set of data files."""

import difflib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations

from xslot.formats import dialogflow, rasa_project
from xslot.formats.data_file import DataFile, excerpt
from xslot.text.utterance import Utterance
from xslot.text.wording import wording
from xslot_plugin.reports.faults import SCREEN, a_screen_of, conflicts

_SHOWN_LABELS = 12
_Group = tuple[str, str]  # Split, language
_Labels = dict[str, Counter[str]]


def survey(files: list[DataFile]) -> Iterator[str]:
    """Yields the report's lines. Bad rows are not among them."""
    yield from _files(files)
    # The files of one training set need not have the same labels.
    sets = _grouped(files, lambda file: file.split or "train")
    labels = {group: _count_labels(rows) for group, rows in sets.items()}
    two_intents, two_markings = conflicts(files)
    paths = _grouped(files, lambda file: file.split or str(file.given_as or file.path))
    yield from _section("Labels", _label_counts(labels.values()))
    yield from _section("Labels that may be typos", _likely_typos(files))
    yield from _section("One text under two intents", two_intents)
    yield from _section("One text both marked and unmarked", two_markings)
    yield from _section("Labels that differ", _label_differences(labels, list(sets)))
    yield from _section("Overlap", _overlap(paths, list(paths)))
    yield from _section("The project relied on these, which xslot does not replace", _relied(files))


def _grouped(
    files: list[DataFile], name_of: Callable[[DataFile], str]
) -> dict[_Group, list[Utterance]]:
    """Groups rows by a name and their language: training data first, and the largest first."""
    groups: dict[_Group, list[Utterance]] = defaultdict(list)
    for file in files:
        name = name_of(file)
        for utterance in file.utterances:
            groups[name, utterance.language or "(no language)"].append(utterance)
    return dict(sorted(groups.items(), key=lambda item: (item[0][0] != "train", -len(item[1]))))


def _section(title: str, lines: Iterable[str]) -> list[str]:
    indented = [f"  {line}" for line in a_screen_of(lines)]
    return ["", title, *indented] if indented else []


def _relied(files: list[DataFile]) -> list[str]:
    projects = sorted({file.project for file in files if file.project})
    names = [name for project in projects for name in rasa_project.relied_on(project)]
    return list(dict.fromkeys(names + [name for file in files for name in file.relied_on]))


def _files(files: list[DataFile]) -> Iterator[str]:
    """Describes each file or, where a path has more than a screen of them, all as one."""
    by_path = defaultdict(list)
    for file in files:
        by_path[file.given_as, file.split].append(file)
    for (path, _), own in by_path.items():
        if len(own) > SCREEN or own[0].format == dialogflow.FORMAT:
            yield _summary(f"{path}, {len(own)} files", own)
            yield from (f"  {n}" for n in a_screen_of(n for f in own for n in f.describe_notes()))
            continue
        for file in own:
            yield _summary(str(file.path), [file])
            yield from (f"  {note}" for note in a_screen_of(file.describe_notes(with_path=False)))


def _summary(name: str, files: list[DataFile]) -> str:
    rows = [row for file in files for row in file.utterances]
    languages = Counter(utterance.language or "unknown language" for utterance in rows)
    facts = [
        *dict.fromkeys(file.format for file in files),
        f"{len(rows):,} utterances",
        *(f"{count:,} {language}" for language, count in languages.items()),
        f"{sum(len(each.tokens) for each in rows):,} tokens",
    ]
    marked = [each.slots for each in rows if each.slots is not None]
    facts.append(f"{sum(map(len, marked)):,} slots" if marked else "no slot labels")
    if unmarked := Counter(
        each.language or "others" for each in rows if marked and each.slots is None
    ):
        facts.append(f"no slot labels for {_listed(unmarked)}")
    facts.append(f"{len({each.intent for each in rows} - {None}):,} intents")
    extras = {
        "synonyms": sum(len(file.synonyms) for file in files),
        "lookup tables": sum(len(file.lookups) for file in files),
        "regexes": sum(len(each) for file in files for each in file.patterns.values()),
        "bad rows": sum(len(file.bad_rows) for file in files),
    }
    facts += [f"{count:,} {kind}" for kind, count in extras.items() if count]
    split = files[0].split
    return f"{name}{f' ({split})' if split else ''}: {', '.join(facts)}"


def _labels_of(utterance: Utterance) -> Iterator[tuple[str, str]]:
    if utterance.intent is not None:
        yield "intent", utterance.intent
    for slot in utterance.slots or ():
        yield "slot", slot.label
        if slot.role is not None:
            yield "role", slot.role


def _count_labels(utterances: Iterable[Utterance]) -> _Labels:
    counts: _Labels = {"intent": Counter(), "slot": Counter(), "role": Counter()}
    for utterance in utterances:
        for kind, label in _labels_of(utterance):
            counts[kind][label] += 1
    return counts


def _listed(counts: Counter[str], shown: int | None = None) -> str:
    listed = ", ".join(f"{label} ({count:,})" for label, count in counts.most_common(shown))
    return listed if shown is None or len(counts) <= shown else f"{listed}, … {len(counts)} in all"


def _label_counts(groups: Iterable[_Labels]) -> Iterator[str]:
    totals: _Labels = defaultdict(Counter)
    for counts in groups:
        for kind in counts:
            totals[kind].update(counts[kind])
    return (f"{kind}s: {_listed(counts)}" for kind, counts in totals.items() if counts)


def _likely_typos(files: list[DataFile]) -> Iterator[str]:
    counts = _count_labels(utterance for file in files for utterance in file.utterances)
    first_seen: dict[tuple[str, str], tuple[str, str]] = {}
    for file in files:
        for line, utterance in zip(file.line_numbers, file.utterances, strict=True):
            for key in _labels_of(utterance):
                first_seen.setdefault(key, (f"{file.path}:{line}", utterance.text))
    for kind, labels in counts.items():
        commoner: dict[str, str] = {}
        for label, count in labels.most_common():
            folded = wording(label).replace("_", "")
            # Only a rare label is suspected of a slip. Other case or separators always count.
            close = difflib.get_close_matches(folded, commoner, 1, 0.7) if count <= 3 else []
            twin = commoner.get(folded) or next((commoner[each] for each in close), None)
            if twin and (folded in commoner or _is_slip(label, twin)):
                place, text = first_seen[kind, label]
                yield (
                    f"{place}: {kind} {label!r} ({count}) is much like {twin!r} ({labels[twin]}). "
                    f"The row: {excerpt(text)}"
                )
            commoner.setdefault(folded, label)


def _is_slip(label: str, other: str) -> bool:
    changes = [each for each in difflib.ndiff(label.lower(), other.lower()) if each[0] != " "]
    return len(changes) <= 2


def _label_differences(labels: dict[_Group, _Labels], ranked: list[_Group]) -> Iterator[str]:
    """Compares each group with the main one of its language, and that with the main one of all."""
    for group in ranked[1:]:
        own = next(each for each in ranked if each[1] == group[1])
        main = ranked[0] if own == group else own
        for has, lacks in ((group, main), (main, group)):
            for kind, counts in labels[has].items():
                known = labels[lacks][kind]
                extra = Counter({label: n for label, n in counts.items() if label not in known})
                if extra and known:
                    listed = _listed(extra, _SHOWN_LABELS)
                    yield f"{kind}s in {' '.join(has)} but not in {' '.join(lacks)}: {listed}"


def _overlap(groups: dict[_Group, list[Utterance]], ranked: list[_Group]) -> Iterator[str]:
    texts = {group: Counter(wording(each.text) for each in rows) for group, rows in groups.items()}
    for larger, smaller in combinations(ranked, 2):
        if smaller[1] == larger[1]:
            shared = sum(count for text, count in texts[smaller].items() if text in texts[larger])
            if shared:
                yield (
                    f"{shared:,} rows of {' '.join(smaller)} ({shared / len(groups[smaller]):.1%}) "
                    f"are also in {' '.join(larger)}"
                )
