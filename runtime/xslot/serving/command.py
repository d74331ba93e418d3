"""What `xslot serve` and `allennlp xslot serve` share."""

import argparse
import os
import signal
import socket
from pathlib import Path

from xslot.errors import UserError
from xslot.inference.pipeline import Pipeline
from xslot.inference.prediction import REJECT_BELOW

_MAX_CONNECTIONS = 512
_SECONDS_TO_FINISH = 25  # Within the 30 that container platforms allow after SIGTERM.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 listens on every address")
    parser.add_argument("--port", type=int, default=5005, help="default 5005; 0 takes a free one")
    parser.add_argument("--token", help="a secret that clients must send. Or set XSLOT_TOKEN")
    parser.add_argument("--language", help="of the requests that name none, as Rasa's do")
    add_reject_below(parser)


def add_reject_below(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--reject-below", type=float, default=REJECT_BELOW, help="the least in_scope to accept"
    )


def serve(pipeline: Pipeline, model: Path, args: argparse.Namespace) -> None:
    try:
        import uvicorn

        from xslot.serving.app import create_app
    except ImportError as error:
        raise UserError(
            f"Serving needs {error.name}. Install the runtime with its extra, as ./runtime[serve]."
        ) from None
    token = os.environ.get("XSLOT_TOKEN") if args.token is None else args.token
    if token == "":
        raise UserError("The token is empty. Give one, or leave it unset to serve without.")
    app = create_app(pipeline, model.resolve().name, token, args.language)
    pipeline.predict("warm up")
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,  # An address can hold the token.
        limit_concurrency=_MAX_CONNECTIONS,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    listener = _listen(args.host, args.port)
    host = f"[{args.host}]" if ":" in args.host else args.host
    address = f"http://{host}:{listener.getsockname()[1]}"
    server = uvicorn.Server(config)
    # uvicorn raises the signal again once it has finished, which would count as a failure.
    signal.signal(signal.SIGTERM, server.handle_exit)
    print(f"Serving {model} at {address}. Try it at {address}/try", flush=True)
    server.run([listener])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=_MAX_CONNECTIONS)
    except (OSError, OverflowError) as error:
        raise UserError(f"Could not listen on {host}:{port} ({error}).") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Connections inherit it.
    return listener
