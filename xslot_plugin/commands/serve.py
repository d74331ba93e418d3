"""Serve an archive over HTTP. An exported model, under `xslot serve`, is lighter and quicker.

Example:
  allennlp xslot serve my_model/run/model.tar.gz --port 5005
"""

import argparse
from pathlib import Path

from xslot.inference.pipeline import Pipeline
from xslot.serving import command
from xslot_plugin.predictors.predictor import load_predictor


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("archive", type=Path)
    command.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    predictor = load_predictor(args.archive)
    pipeline = Pipeline(predictor.backend, predictor.reader.synonyms, 1, args.reject_below)
    command.serve(pipeline, args.archive, args)
