"""Streams `allennlp predict`: one line out for each line in."""

import logging
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from io import BufferedReader
from pathlib import Path
from typing import IO, Any, cast

from allennlp.common.file_utils import cached_path
from allennlp.predictors import Predictor
from more_itertools import chunked

from xslot.errors import UserError
from xslot.files.text import (
    decode,
    open_text,
)
from xslot.formats.paths import data_paths
from xslot.inference.json_lines import line_chunks, parse_request
from xslot_plugin.modules.cpu.memory import tuned_memory
from xslot_plugin.modules.cpu.threads import in_two_threads

logger = logging.getLogger(__name__)

# Lines from a file are sorted by length in chunks, whatever --batch-size says.
_CHUNK_LINES = 4096
_WORTH_THREADS = 1 << 19  # Bytes of input.


class PredictManager:
    """Runs `allennlp predict` in place of the stock manager, whose arguments it takes."""

    def __init__(
        self,
        predictor: Predictor,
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
        with ExitStack() as stack:
            stack.enter_context(tuned_memory())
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
        utterances = self._predictor.reader.utterances(self._input_file, labelled=False)
        return map(self._predictor.pipeline.answer, chunked(utterances, _CHUNK_LINES))

    def _from_lines(self, stack: ExitStack) -> Iterator[list[dict[str, Any]]]:
        path, encoding = self._source.path, self._source.encoding
        if str(path) == "-":
            text = decode(cast(BufferedReader, sys.stdin.buffer), encoding)
        else:
            path = Path(cached_path(self._input_file)) if "://" in self._input_file else path
            text = stack.enter_context(open_text(path, encoding))
        # Whoever writes to a pipe may be waiting for the answer.
        size = max(self._batch_size, _CHUNK_LINES) if path.is_file() else self._batch_size

        def predict(chunk: list[str | None]) -> list[dict[str, Any]]:
            return self._predictor.predict_batch_json(
                [parse_request(line, self._source) for line in chunk]
            )

        chunks = line_chunks(text, size)
        is_large = path.is_file() and path.stat().st_size > _WORTH_THREADS
        if is_large and self._predictor.is_thread_safe:
            return in_two_threads(predict, chunks)
        return map(predict, chunks)

    def _open_output(self, stack: ExitStack) -> IO[bytes] | None:
        if self._output_file is None:
            return None
        output = Path(self._output_file)
        try:
            return stack.enter_context(output.open("wb"))
        except OSError as error:
            raise UserError(f"{output}: could not be written ({error.strerror}).") from error
