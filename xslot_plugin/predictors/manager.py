"""Streams `allennlp predict`: one line out for each line in."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from allennlp.common.file_utils import cached_path
from allennlp.predictors import Predictor
from more_itertools import chunked

from xslot.formats.paths import data_paths
from xslot.inference.json_lines import parse_request
from xslot.inference.prediction import Json
from xslot.inference.streaming import CHUNK_LINES, open_output, read_chunks, write_results
from xslot_plugin.modules.cpu.memory import tuned_memory
from xslot_plugin.modules.cpu.threads import in_two_threads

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
            outputs = [sys.stdout.buffer] if self._print_to_console else []
            if self._output_file is not None:
                outputs.append(open_output(self._output_file, stack))
            write_results(results, self._input_file, outputs, self._predictor.dump_line)

    def _from_reader(self) -> Iterator[list[Json]]:
        utterances = self._predictor.reader.utterances(self._input_file, labelled=False)
        return map(self._predictor.pipeline.answer, chunked(utterances, CHUNK_LINES))

    def _from_lines(self, stack: ExitStack) -> Iterator[list[Json]]:
        source = self._source
        if "://" in self._input_file:
            source = source._replace(path=Path(cached_path(self._input_file)))

        def predict(chunk: list[str | None]) -> list[Json]:
            return self._predictor.predict_batch_json([parse_request(e, source) for e in chunk])

        chunks = read_chunks(source, self._batch_size, stack)
        is_large = source.path.is_file() and source.path.stat().st_size > _WORTH_THREADS
        if is_large and self._predictor.is_thread_safe:
            return in_two_threads(predict, chunks)
        return map(predict, chunks)
