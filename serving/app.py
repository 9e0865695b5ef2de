"""The HTTP interface: its routes, its limits and its errors."""

import asyncio
import logging
import threading
import traceback
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Any

from fastapi import Depends, FastAPI, Request
from fastapi.responses import JSONResponse, Response
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from ..text.errors import InputError
from .access import guard
from .batching_pipeline import BatchingPipeline
from .schemas import Error, Payload, Result, explain, payload_schema

UPLOAD_SECONDS = 30

logger = logging.getLogger(__name__)


def create_app(
    pipe: BatchingPipeline, max_bytes: int, max_requests: int, api_key: str | None = None
) -> FastAPI:
    styles = pipe.model.config.targets
    app = FastAPI(
        title="restyle",
        description=f"Rewrites text towards a style: {', '.join(styles)}.",
        redoc_url=None,
        exception_handlers={HTTPException: _as_error},
    )
    # A thread for each request, so that none waits for a thread behind a long text.
    threads = ThreadPoolExecutor(max_requests, "restyle-request")
    places = asyncio.Semaphore(max_requests)
    example = {"inputs": "The soup was awful.", "parameters": {"target_style": styles[-1]}}
    body = {"application/json": {"schema": payload_schema(), "example": example}}

    @app.post(
        "/",
        operation_id="transfer",
        dependencies=[Depends(guard(api_key))],
        response_model=Result | list[Result],
        responses={
            413: {"model": Error, "description": f"The body has over {max_bytes:,} bytes"},
            429: {"model": Error, "description": f"{max_requests} requests are in progress"},
            "4XX": {"model": Error, "description": "Any other fault of the request"},
        },
        # FastAPI would read a declared body before it checks the key.
        openapi_extra={"requestBody": {"required": True, "content": body}},
    )
    async def transfer(request: Request) -> Response:
        """One text gives one result, and a list gives a list in the same order."""
        payload = await _read_payload(request, max_bytes)
        if places.locked():
            message = f"The queue is full: its limit is {max_requests} requests. Try again shortly."
            raise HTTPException(429, message, {"Retry-After": "1"})
        async with places:
            abandoned = threading.Event()
            # With the body read, the only message still to come is that the client has left.
            leaving = asyncio.ensure_future(request.receive())
            leaving.add_done_callback(lambda _: abandoned.set())
            try:
                return await asyncio.wrap_future(threads.submit(_reply, pipe, payload, abandoned))
            finally:
                leaving.cancel()

    @app.get("/health", operation_id="health")
    async def health() -> dict[str, Any]:
        """Answers once the model is ready, however busy it is, and needs no key."""
        return {"status": "ok", "styles": styles}

    return app


async def _read_payload(request: Request, max_bytes: int) -> Payload:
    # Any web page can post the other types to localhost, without the browser asking first.
    media_type = request.headers.get("content-type", "").partition(";")[0]
    if media_type.strip().lower() != "application/json":
        raise HTTPException(415, "Send JSON, with the header `Content-Type: application/json`.")
    too_large = f"The body is over the limit of {max_bytes:,} bytes. Send the text in parts."
    if int(request.headers.get("content-length", 0)) > max_bytes:
        raise HTTPException(413, too_large)
    body = bytearray()
    try:
        async with asyncio.timeout(UPLOAD_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > max_bytes:
                    raise HTTPException(413, too_large)
        return Payload.model_validate_json(body)
    except (TimeoutError, ClientDisconnect):
        message = f"The body didn't arrive whole within {UPLOAD_SECONDS} seconds."
        raise HTTPException(408, message, {"Connection": "close"}) from None
    except ValidationError as error:
        raise HTTPException(400, explain(error)) from None


def _reply(pipe: BatchingPipeline, payload: Payload, abandoned: threading.Event) -> Response:
    try:
        return JSONResponse(pipe(payload.inputs, abandoned, **payload.options))
    except InputError as error:
        raise HTTPException(400, str(error)) from None
    except CancelledError:
        return Response(status_code=499)  # which nobody is there to read
    except BaseException as error:
        # An exception's message may quote the text, so the log gets only its type and its frames.
        frames = "".join(traceback.format_tb(error.__traceback__))
        logger.error("A request failed with %s:\n%s", type(error).__name__, frames)
        raise HTTPException(500, "The rewrite failed. The server's log says where.") from None


async def _as_error(request: Request, error: HTTPException) -> Response:
    """In the form that Hugging Face's clients read."""
    return JSONResponse({"error": error.detail}, error.status_code, error.headers)
