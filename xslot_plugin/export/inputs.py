"""Saves what a model's indexers look up, for `xslot.features.inputs` to read."""

import json
from pathlib import Path
from typing import Any

from allennlp.data import TokenIndexer, Vocabulary

from xslot.errors import UserError
from xslot.features.subwords import PieceSplitter
from xslot.features.unigram import is_plain_unigram, write_piece_table
from xslot_plugin.data.indexers.chars import CharsIndexer
from xslot_plugin.data.indexers.gazetteer import GazetteerIndexer
from xslot_plugin.data.indexers.pieces import PiecesIndexer
from xslot_plugin.data.indexers.words import AlignedIndexer, WordsIndexer
from xslot_plugin.export.scripts import pieces_in_scripts

Settings = dict[str, Any]


def write_input(
    indexer: TokenIndexer, vocab: Vocabulary, folder: Path, scripts: set[str] | None
) -> tuple[Settings, list[int] | None]:
    """Gives the input's settings and, if its pieces were cut to `scripts`, those that are kept."""
    folder.mkdir(parents=True)
    if isinstance(indexer, GazetteerIndexer):
        for name, content in indexer.gazetteer.files.items():
            (folder / name).write_bytes(content)
        return {"kind": "gazetteer"}, None
    settings: Settings = {"width": indexer.width, "distinct": indexer.embeds_distinct_words}
    if isinstance(indexer, PiecesIndexer):
        splitter = indexer.splitter
        options = {name: vars(splitter)[name] for name in ("natural_spacing", "restore_case")}
        return settings | {"kind": "pieces", **options}, _write_pieces(splitter, folder, scripts)
    if isinstance(indexer, AlignedIndexer | WordsIndexer) and indexer.vectors is not None:
        (folder / "words.json").write_bytes(indexer.vectors.words_json)
    if isinstance(indexer, AlignedIndexer):
        return settings | {"kind": "vectors"}, None
    known = vocab.get_token_to_index_vocabulary(indexer.namespace)
    (folder / "known.json").write_text(json.dumps(known))
    if isinstance(indexer, CharsIndexer):
        return settings | {"kind": "characters"}, None
    return settings | {"kind": "words", "per_language": indexer.per_language}, None


def _write_pieces(
    splitter: PieceSplitter, folder: Path, scripts: set[str] | None
) -> list[int] | None:
    written, kept = splitter.tokenizer_json, None
    tokenizer = json.loads(written)
    if is_plain_unigram(tokenizer):
        pieces = [piece for piece, _ in tokenizer["model"]["vocab"]]
        kept = None if scripts is None else pieces_in_scripts(pieces, scripts)
        written = write_piece_table(folder, tokenizer, kept or list(range(len(pieces))))
    elif scripts is not None:
        raise UserError("--trim-vocabulary needs a Unigram tokenizer, as the default encoder has.")
    (folder / "tokenizer.json").write_bytes(written)
    return kept
