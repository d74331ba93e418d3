"""The server's routes. Nothing here logs an utterance or a token."""

import hmac
import logging
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from xslot.errors import RowError
from xslot.formats.records import parse_json
from xslot.inference.json_lines import dump_line, with_language
from xslot.inference.pipeline import Pipeline
from xslot.serving import rasa
from xslot.serving.queue import Answers, BatchQueue, OverloadedError

logger = logging.getLogger(__name__)

MAX_BODY = 1 << 20  # Bytes
MAX_BATCH = 1000
_PAGE_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; connect-src 'self'"
)
_TEXT = {"type": "string"}
_REQUEST = {
    "type": "object",
    "properties": {"text": _TEXT, "language": _TEXT, "tokens": {"type": "array", "items": _TEXT}},
}
_REQUESTS = {"oneOf": [_REQUEST, {"type": "array", "items": _REQUEST, "maxItems": MAX_BATCH}]}
_RASA_REQUEST = {"type": "object", "properties": {"text": _TEXT, "token": _TEXT}}


def create_app(
    pipeline: Pipeline, name: str, token: str | None = None, language: str | None = None
) -> FastAPI:
    """`language` is that of the requests which name none, as Rasa's do."""
    app = FastAPI(title="xslot", description="Slots and intents of short texts.", redoc_url=None)
    queue = BatchQueue(pipeline)
    page = Path(__file__).with_name("try.html").read_text(encoding="utf-8")

    def authorise(request: Request, body: Any = None) -> None:
        if token is None:
            return
        given = [
            request.query_params.get("token"),
            request.headers.get("authorization", "").removeprefix("Bearer "),
            body.get("token") if isinstance(body, dict) else None,
        ]
        if not any(isinstance(each, str) and _are_equal(each, token) for each in given):
            raise HTTPException(
                401, "the token is missing or wrong", {"WWW-Authenticate": "Bearer"}
            )

    async def answer(requests: list[object], size: int) -> Answers:
        try:
            return await queue.answer([with_language(each, language) for each in requests], size)
        except OverloadedError:
            raise HTTPException(503, "the server is busy", {"Retry-After": "1"}) from None
        except Exception as error:  # Its message could quote the text.
            logger.error("A prediction failed with %s.", type(error).__name__)
            raise HTTPException(500, "the prediction failed") from None

    @app.exception_handler(HTTPException)
    async def refuse(request: Request, error: HTTPException) -> Response:
        return _json({"error": error.detail}, error.status_code, error.headers)

    @app.post("/predict", openapi_extra=_body_schema(_REQUESTS))
    async def predict(request: Request) -> Response:
        """Predicts one request, or a list. In a list, an unusable one gives only `error`."""
        body, size = await _read_body(request)
        authorise(request, body)
        if not isinstance(body, list):
            ((result, _),) = await answer([body], size)
            return _json(result, 422 if "error" in result else 200)
        if len(body) > MAX_BATCH:
            raise HTTPException(
                413, f"the list has {len(body):,} requests; the limit is {MAX_BATCH:,}"
            )
        return _json([result for result, _ in await answer(body, size)])

    @app.post("/model/parse", openapi_extra=_body_schema(_RASA_REQUEST))
    async def parse(request: Request) -> Response:
        """Answers as Rasa's NLU server does. Rejected text has the intent `nlu_fallback`."""
        body, size = await _read_body(request)
        authorise(request, body)
        text = body.get("text") if isinstance(body, dict) else None
        if isinstance(text, str) and (of_button := rasa.payload_reply(text)):
            return _json(of_button)
        ((result, prediction),) = await answer([body], size)
        return _json(result, 422) if prediction is None else _json(rasa.reply(result, prediction))

    @app.get("/status")
    async def status(request: Request) -> Response:
        authorise(request)
        return _json({"model_file": name, "model_id": name, "num_active_training_jobs": 0})

    @app.get("/version")
    async def version() -> Response:
        """Gives the release of Rasa whose protocol is spoken."""
        return _json(rasa.VERSION)

    @app.get("/health")
    async def health() -> Response:
        return _json({"status": "ok"})

    @app.get("/", response_class=PlainTextResponse)
    async def greet() -> str:
        return "Hello from xslot. Try a sentence at /try, or read /docs.\n"

    @app.get("/try", include_in_schema=False)
    async def try_a_sentence() -> Response:
        return HTMLResponse(page, headers={"Content-Security-Policy": _PAGE_POLICY})

    return app


async def _read_body(request: Request) -> tuple[Any, int]:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY:
                raise HTTPException(413, f"the body has over {MAX_BODY:,} bytes")
        return parse_json(body.decode("utf-8-sig")), len(body)
    except UnicodeDecodeError:
        raise HTTPException(400, "the body is not valid UTF-8") from None
    except ClientDisconnect:
        raise HTTPException(400, "the body broke off") from None
    except RowError as error:
        raise HTTPException(400, str(error).replace("the line", "the body", 1)) from None


def _json(content: Any, status: int = 200, headers: Any = None) -> Response:
    encoded = dump_line(content).encode(errors="backslashreplace")
    return Response(encoded, status, headers, "application/json")


def _are_equal(given: str, token: str) -> bool:
    return hmac.compare_digest(*(each.encode(errors="surrogatepass") for each in (given, token)))


def _body_schema(schema: dict[str, Any]) -> dict[str, Any]:
    content = {"schema": schema, "example": {"text": "wake me at six"}}
    return {"requestBody": {"required": True, "content": {"application/json": content}}}
