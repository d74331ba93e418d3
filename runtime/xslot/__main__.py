"""Predicts and serves with a model that `allennlp xslot export` wrote."""

import argparse
import sys
from contextlib import ExitStack
from pathlib import Path

from xslot.errors import UserError
from xslot.files.overwriting import protect_inputs
from xslot.formats.paths import data_paths
from xslot.inference.exported import load
from xslot.inference.json_lines import parse_request
from xslot.inference.streaming import open_output, read_chunks, write_results
from xslot.serving import command


def main() -> None:
    args = _parser().parse_args()
    try:
        args.run(args)
    except UserError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt, BrokenPipeError:
        sys.exit(130)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="xslot", description=__doc__)
    verbs = parser.add_subparsers(title="Verbs", metavar="VERB", required=True)
    predict = verbs.add_parser("predict", help="answer a file of JSON lines")
    serve = verbs.add_parser("serve", help="answer over HTTP")
    for verb, run in ((predict, _predict), (serve, _serve)):
        verb.add_argument("folder", type=Path, metavar="DIR", help="the exported model")
        verb.add_argument("--threads", type=int, help="for the network; default up to 4")
        verb.set_defaults(run=run)
    predict.add_argument("file", metavar="[LANG=]FILE", help="- reads standard input")
    predict.add_argument("--output-file", type=Path, help="in place of standard output")
    predict.add_argument("--n-best", type=int, default=1)
    command.add_reject_below(predict)
    command.add_arguments(serve)
    return parser


def _predict(args: argparse.Namespace) -> None:
    source = next(data_paths(args.file))
    own = "/dev/stdin" if str(source.path) == "-" else source.path
    protect_inputs([args.folder, own], [args.output_file])
    options = {name: vars(args)[name] for name in ("n_best", "reject_below", "threads")}
    pipeline = load(args.folder, **options)
    with ExitStack() as stack:
        chunks = read_chunks(source, 1, stack)
        requests = ([parse_request(line, source) for line in chunk] for chunk in chunks)
        output = open_output(args.output_file, stack) if args.output_file else sys.stdout.buffer
        write_results(map(pipeline.predict_batch_json, requests), args.file, [output])


def _serve(args: argparse.Namespace) -> None:
    pipeline = load(args.folder, reject_below=args.reject_below, threads=args.threads)
    command.serve(pipeline, args.folder, args)


if __name__ == "__main__":
    main()
