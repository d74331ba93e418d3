"""Train and test variants over seeds and data sizes, and compare them in a table.

Run it again to go on after an interruption. Only runs whose config, data or code changed, and
those that failed, are redone.

Example:
  allennlp xslot experiment my_experiment.jsonnet -s runs/my_experiment
"""

import argparse
import os
import signal
import sys
from itertools import chain
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from xslot.errors import UserError
from xslot_plugin.commands.outputs import add_force, check_outputs
from xslot_plugin.experiments.jobs import jobs_of
from xslot_plugin.experiments.plan import read_plan
from xslot_plugin.experiments.results import check_metrics, results_of
from xslot_plugin.experiments.scheduler import Worker, run_all
from xslot_plugin.experiments.tables import CSV, MARKDOWN, write_tables
from xslot_plugin.training.inputs import config_files, named_paths

_MARK = ".xslot-experiment"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="jsonnet with variants, seeds and sizes")
    parser.add_argument("-s", "--serialization-dir", dest="folder", type=Path, required=True)
    parser.add_argument("--seeds", type=int, nargs="+", help="in place of the file's")
    parser.add_argument("--cores", type=int, help="to use in all (default: every one)")
    parser.add_argument("--gpus", nargs="*", metavar="ID", help="to use (default: every one)")
    parser.add_argument("--jobs", type=int, help="runs at once (default: one a GPU, or a core)")
    add_force(parser)


def run(args: argparse.Namespace) -> None:
    folder: Path = args.folder
    plan = read_plan(args.file, args.seeds)
    check_metrics(plan.metrics)
    named = (path for each in plan.runs for path in named_paths(each.config))
    check_outputs(
        [folder / MARKDOWN, folder / CSV, *folder.glob("*.png")],
        chain(config_files(str(args.file)), named),
        force=args.force or (folder / _MARK).exists(),
    )
    jobs = jobs_of(plan.runs, folder, args.include_package)
    distinct = list(dict.fromkeys(jobs.values()))
    workers = _workers(args, sum(not job.is_done for job in distinct))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("Stopped. Run it again to go on."))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _MARK).touch()
        with FileLock(folder / f"{_MARK}.lock", timeout=0):
            run_all(distinct, workers, args.include_package)
            failures = {run.name: job.failure for run, job in jobs.items() if job.failure}
            print(f"\n{write_tables(folder, results_of(plan, jobs), failures)}")
    except Timeout:
        raise UserError(f"{folder}: another experiment is running there.") from None
    except OSError as error:
        raise UserError(f"{folder}: could not be written ({error}).") from error
    except KeyboardInterrupt:
        sys.exit("Stopped. Run it again to go on.")
    if failures:
        raise UserError(f"{len(failures)} of {len(jobs)} runs failed. The table has the others.")


def _workers(args: argparse.Namespace, wanted: int) -> list[Worker]:
    if any(number is not None and number < 1 for number in (args.cores, args.jobs)):
        raise UserError("--cores and --jobs must be 1 or more.")
    gpus = args.gpus
    if gpus is None:
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        found = range(torch.cuda.device_count())
        gpus = [visible.split(",")[number] if visible else str(number) for number in found]
    cores = args.cores or torch.get_num_threads()
    count = max(min(args.jobs or len(gpus) or cores, wanted), 1)
    return [
        Worker(max(cores // count, 1), gpus[n % len(gpus)] if gpus else None) for n in range(count)
    ]
