"""Build aligned word vectors, in MUSE's format, from a multilingual encoder.

Writes PREFIX.LANG.vec for each language, with the words of the given files, commonest first.
No label is read.

Example:
  allennlp xslot vectors data/schuster/en data/schuster/es --words es=more.txt \\
      --output data/vectors/minilm
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

from xslot.errors import UserError
from xslot.files.licences import record_licence
from xslot.files.text import read_lines
from xslot.formats.folders import data_inputs
from xslot.formats.paths import DataPath, data_paths, language_in_name
from xslot.formats.reading import read_files
from xslot.formats.vectors import write_vectors
from xslot.text.tokens import break_words, normalize_word
from xslot_plugin.commands.check import add_encoding
from xslot_plugin.commands.outputs import add_force, check_outputs
from xslot_plugin.crosslingual.word_encoder import WordEncoder
from xslot_plugin.data.pretrained import DEFAULT_ENCODER, licence_record
from xslot_plugin.data.subwords import write_subword_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", nargs="*", metavar="[LANG=]PATH", help="data files or folders")
    parser.add_argument(
        "--words",
        action="append",
        default=[],
        metavar="LANG=PATH",
        help="a word list, or any plain text",
    )
    parser.add_argument("--output", required=True, metavar="PREFIX", help="how file names start")
    parser.add_argument("--encoder", default=DEFAULT_ENCODER, help="a Hugging Face name or folder")
    parser.add_argument(
        "--subwords", action="store_true", help="write a subword table into the folder PREFIX"
    )
    add_encoding(parser)
    add_force(parser)


def run(args: argparse.Namespace) -> None:
    if args.subwords:
        if args.data or args.words:
            raise UserError("A subword table serves all words: leave out the data and --words.")
        check_outputs([Path(args.output)], [args.encoder], force=args.force)
        write_subword_table(args.encoder, Path(args.output))
        return
    counts = _count_words(args.data, args.words, args.encoding)
    outputs = {language: Path(f"{args.output}.{language}.vec") for language in counts}
    check_outputs(outputs.values(), data_inputs([args.data, args.words]), force=args.force)
    encode = WordEncoder(args.encoder)
    for language, output in outputs.items():
        # Ties go by spelling, as the order of rare words would retell their sentences.
        words = sorted(sorted(counts[language]), key=counts[language].__getitem__, reverse=True)
        write_vectors(output, words, encode(words))
        record_licence(output, licence_record(args.encoder))
        print(f"{output}: {len(words):,} words")


def _count_words(
    data: list[str], word_lists: list[str], legacy: str | None
) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)

    def add(tokens: list[str], source: DataPath) -> None:
        if source.language is None:
            raise UserError(
                f"{source.path}: its language is unknown. Write it as es={source.path}."
            )
        words = map(normalize_word, tokens)
        # The format cannot hold a word with a space in it.
        counts[source.language].update(word for word in words if word.split() == [word])

    for file in read_files(data, encoding=legacy, any_splits=True):
        if file.bad_rows:
            raise UserError(f"{file.describe_bad_rows()[0]} Fix the row.")
        for utterance in file.utterances:
            add(
                [*utterance.tokens, *_words(utterance.text)],
                DataPath(file.path, utterance.language),
            )
    for path, language, _, encoding in data_paths(word_lists):
        for line in read_lines(path, encoding, legacy):
            add(_words(line), DataPath(path, language or language_in_name(path)))
    if not counts or not all(counts.values()):
        raise UserError("No words to encode. Name data files, or word lists with --words.")
    return counts


def _words(text: str) -> list[str]:
    return [text[start:end] for start, end in break_words(text)]
