"""Streams `allennlp predict`: one line out for each line in."""

import gc
import logging
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

from allennlp.common.file_utils import cached_path
from more_itertools import chunked

from xslot_plugin.data.errors import RowError, UserError
from xslot_plugin.data.paths import DataPath, data_paths
from xslot_plugin.data.records import parse_json
from xslot_plugin.data.text_files import (
    MAX_LINE,
    decode,
    encoding_advice,
    has_undecoded_bytes,
    open_text,
)
from xslot_plugin.modules.memory import tune_memory
from xslot_plugin.predictors.threads import in_two_threads

logger = logging.getLogger(__name__)

# Lines from a file are sorted by length in chunks, whatever --batch-size says.
_CHUNK_LINES, _CHUNK_CHARACTERS = 4096, 1 << 21
_WORTH_THREADS = 1 << 19  # Bytes of input.


class PredictManager:
    """Takes the arguments of the stock manager."""

    def __init__(
        self,
        predictor: Any,
        input_file: str,
        output_file: str | None,
        batch_size: int,
        print_to_console: bool,
        has_dataset_reader: bool,
        multitask_head: str | None = None,
    ) -> None:
        self._predictor = predictor
        self._input_file, self._output_file = input_file, output_file
        self._source = next(data_paths(input_file))
        self._batch_size = max(batch_size, 1)
        self._print_to_console = print_to_console
        self._use_reader = has_dataset_reader

    def run(self) -> None:
        gc.freeze()  # Else the collector walks all of torch and the model again and again.
        gc.set_threshold(100_000)  # A chunk's results are many objects, and hold no cycles.
        tune_memory()
        with ExitStack() as stack:
            results = self._from_reader() if self._use_reader else self._from_lines(stack)
            output = self._open_output(stack)
            number = 0
            for chunk in results:
                for number, result in enumerate(chunk, start=number + 1):  # noqa: B020
                    if "error" in result:
                        logger.warning("%s:%d: %s.", self._input_file, number, result["error"])
                # A lone surrogate, as in a copied id, is written as its JSON escape.
                lines = "".join(map(self._predictor.dump_line, chunk))
                encoded = lines.encode(errors="backslashreplace")
                if output is not None:
                    output.write(encoded)
                    output.flush()
                if self._print_to_console:
                    sys.stdout.flush()
                    sys.stdout.buffer.write(encoded)  # UTF-8, whatever the locale.
                    sys.stdout.buffer.flush()

    def _from_reader(self) -> Iterator[list[dict[str, Any]]]:
        utterances = self._predictor._dataset_reader.utterances(self._input_file, labelled=False)
        return map(self._predictor.predict_utterances, chunked(utterances, _CHUNK_LINES))

    def _from_lines(self, stack: ExitStack) -> Iterator[list[dict[str, Any]]]:
        path, encoding = self._source.path, self._source.encoding
        if str(path) == "-":
            text = decode(sys.stdin.buffer, encoding)
        else:
            path = Path(cached_path(self._input_file)) if "://" in self._input_file else path
            text = stack.enter_context(open_text(path, encoding))
        # Whoever writes to a pipe may be waiting for the answer.
        size = max(self._batch_size, _CHUNK_LINES) if path.is_file() else self._batch_size

        def predict(chunk: list[str | None]) -> list[dict[str, Any]]:
            return self._predictor.predict_batch_json(
                [_request(line, self._source) for line in chunk]
            )

        chunks = _chunks(_lines(text), size)
        is_large = path.is_file() and path.stat().st_size > _WORTH_THREADS
        return (in_two_threads if is_large and self._predictor.is_thread_safe else map)(
            predict, chunks
        )

    def _open_output(self, stack: ExitStack) -> IO[bytes] | None:
        if self._output_file is None:
            return None
        output = Path(self._output_file)
        try:
            return stack.enter_context(output.open("wb"))
        except OSError as error:
            raise UserError(f"{output}: could not be written ({error.strerror}).") from error


def _lines(text: IO[str]) -> Iterator[str | None]:
    """None stands for a line too long to hold."""
    while line := text.readline(MAX_LINE):
        too_long = False
        while len(line) == MAX_LINE and not line.endswith("\n"):
            line, too_long = text.readline(MAX_LINE), True
        yield None if too_long else line


def _chunks(lines: Iterator[str | None], size: int) -> Iterator[list[str | None]]:
    chunk, characters = [], 0
    for line in lines:
        chunk.append(line)
        characters += len(line or "")
        if len(chunk) == size or characters > _CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def _request(line: str | None, source: DataPath) -> Any:
    """The parsed line, or the error to report in its place."""
    if line is None:
        return RowError(f"the line has over {MAX_LINE:,} characters")
    if has_undecoded_bytes(line):
        return RowError(encoding_advice(source.path, source.encoding, [line], has_option=False))
    language = source.language
    try:
        request = parse_json(line) if line.strip() else {"text": ""}
    except RowError as error:
        return error
    if language is not None and isinstance(request, dict) and not request.get("language"):
        request["language"] = language
    return request
