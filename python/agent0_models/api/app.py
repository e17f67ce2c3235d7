"""The routes. They take a bare request, because FastAPI's injection would cost more than a tiny model's reply."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import TypeVar

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse
from pydantic import BaseModel, ValidationError

from agent0_models.api.errors import add_error_handlers
from agent0_models.api.replies import metrics_reply, models_reply, sampling_reply
from agent0_models.api.requests import ChatRequest, CompletionRequest, TokenizeRequest, VersionRequest
from agent0_models.sampling.engine import Engine
from agent0_models.sampling.settings import Completion
from agent0_models.sampling.versions import Versions

CLIENT_CLOSED_REQUEST = 499

Body = TypeVar("Body", bound=BaseModel)
Handler = Callable[[Request], Awaitable[Response]]


def create_app(versions: Versions, key: str | None) -> FastAPI:
    def with_key(handler: Handler) -> Handler:
        async def guarded(request: Request) -> Response:
            offered = request.headers.get("authorization", "")
            if key and not secrets.compare_digest(offered.encode(), f"Bearer {key}".encode()):
                raise HTTPException(401, "Send the value of AGENT0_MODEL_SERVICE_KEY as the bearer token.")
            return await handler(request)

        return guarded

    async def health(_request: Request) -> Response:
        return Response()

    app = FastAPI(openapi_url=None)
    add_error_handlers(app)
    routes = _Routes(versions)
    app.add_route("/v1/completions", with_key(routes.completions), ["POST"])
    app.add_route("/tokenize", with_key(routes.tokenize), ["POST"])
    app.add_route("/v1/chat/completions", with_key(routes.chat_completions), ["POST"])
    app.add_route("/v1/models", with_key(routes.models), ["GET"])
    app.add_route("/metrics", with_key(routes.metrics), ["GET"])
    app.add_route("/health", health, ["GET"])
    if not versions.is_fixed:
        app.add_route("/versions/{name}", with_key(routes.load), ["PUT"])
        app.add_route("/versions/{name}", with_key(routes.unload), ["DELETE"])
    return app


class _Routes:
    def __init__(self, versions: Versions) -> None:
        self._versions = versions
        self._created = int(time.time())

    async def completions(self, request: Request) -> Response:
        return await self._sample(await _read(request, CompletionRequest), request)

    async def chat_completions(self, request: Request) -> Response:
        return await self._sample(await _read(request, ChatRequest), request)

    async def tokenize(self, request: Request) -> Response:
        body = await _read(request, TokenizeRequest)
        model = self._engine(body.model).model
        tokens = body.token_ids(model)
        return JSONResponse({"count": len(tokens), "max_model_len": model.context_length, "tokens": tokens})

    async def models(self, _request: Request) -> Response:
        return JSONResponse(models_reply(self._versions.engines, self._created))

    async def metrics(self, _request: Request) -> Response:
        return PlainTextResponse(metrics_reply(self._versions.engines))

    async def load(self, request: Request) -> Response:
        body = await _read(request, VersionRequest)
        await asyncio.wrap_future(self._versions.load(request.path_params["name"], body.base, body.checkpoint))
        return Response()

    async def unload(self, request: Request) -> Response:
        self._versions.unload(request.path_params["name"])
        return Response()

    def _engine(self, name: str | None) -> Engine:
        if engine := self._versions.find(name):
            return engine
        raise HTTPException(404, f"The model `{name}` does not exist.")

    async def _sample(self, body: ChatRequest | CompletionRequest, request: Request) -> Response:
        engine = self._engine(body.model)
        prompt_ids = body.prompt_ids(engine.model)
        results = engine.submit(prompt_ids, body.settings(len(prompt_ids), engine.model.context_length), body.n)
        self._versions.wake()
        completions = await _while_connected(request, results)
        if completions is None:
            return Response(status_code=CLIENT_CLOSED_REQUEST)
        return JSONResponse(sampling_reply(engine.model, body, len(prompt_ids), completions))


async def _read(request: Request, schema: type[Body]) -> Body:
    try:
        return schema.model_validate_json(await request.body())
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from error


async def _while_connected(request: Request, results: list[Future[Completion]]) -> list[Completion] | None:
    """Waits for the results, or cancels them and returns None when the client goes away."""

    async def cancel_on_disconnect() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        for result in results:
            result.cancel()

    watcher = asyncio.create_task(cancel_on_disconnect())
    try:
        return [await asyncio.wrap_future(result) for result in results]
    except asyncio.CancelledError:
        if watcher.done():
            return None
        raise
    finally:
        watcher.cancel()
        for result in results:
            result.cancel()
