"""`allennlp xslot VERB`. Each verb is a module with `add_arguments`, `run` and a docstring."""

import argparse
import inspect
import sys
from collections.abc import Callable
from functools import partial

from allennlp.commands import Subcommand

from xslot_plugin.commands import (
    check,
    combine,
    experiment,
    export,
    fetch,
    init,
    report,
    serve,
    suggest,
    translate,
    vectors,
)

_VERBS = {
    "init": init,
    "check": check,
    "translate": translate,
    "suggest": suggest,
    "fetch": fetch,
    "vectors": vectors,
    "combine": combine,
    "experiment": experiment,
    "report": report,
    "export": export,
    "serve": serve,
}


@Subcommand.register("xslot")
class Xslot(Subcommand):
    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        summary = "Prepare, compare and study slot tagging models."
        command = parser.add_parser(self.name, description=summary, help=summary)
        verbs = command.add_subparsers(title="Verbs", metavar="VERB", required=True)
        for name, module in _VERBS.items():
            description = inspect.cleandoc(module.__doc__ or "")
            verb = verbs.add_parser(
                name,
                help=description.splitlines()[0],
                description=description,
                formatter_class=argparse.RawDescriptionHelpFormatter,
            )
            module.add_arguments(verb)
            verb.add_argument(
                "--include-package", action="append", default=[], help="a package to import first"
            )
            verb.set_defaults(func=partial(_run, module.run))
        return command


def _run(verb: Callable[[argparse.Namespace], None], args: argparse.Namespace) -> None:
    # A label that the terminal's encoding lacks is shown as an escape, and stops nothing.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    verb(args)
