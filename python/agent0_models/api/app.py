"""The routes."""

import asyncio
import secrets
import time
from concurrent.futures import Future

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse

from agent0_models.api.errors import add_error_handlers
from agent0_models.api.replies import metrics_reply, models_reply, sampling_reply
from agent0_models.api.requests import ChatRequest, CompletionRequest
from agent0_models.model.loading import LoadedModel
from agent0_models.sampling.engine import Engine
from agent0_models.sampling.settings import Completion

CLIENT_CLOSED_REQUEST = 499


def create_app(model: LoadedModel, engine: Engine, key: str | None) -> FastAPI:
    async def require_key(request: Request) -> None:
        offered = request.headers.get("authorization", "")
        if key and not secrets.compare_digest(offered.encode(), f"Bearer {key}".encode()):
            raise HTTPException(401, "Send the value of AGENT0_MODEL_SERVICE_KEY as the bearer token.")

    app = FastAPI(openapi_url=None)
    add_error_handlers(app)
    app.include_router(_sampling_routes(model, engine), dependencies=[Depends(require_key)])

    @app.get("/health")
    async def health() -> Response:
        return Response()

    return app


def _sampling_routes(model: LoadedModel, engine: Engine) -> APIRouter:
    router = APIRouter()
    created = int(time.time())

    async def sample(body: ChatRequest | CompletionRequest, request: Request) -> Response:
        prompt_ids = body.prompt_ids(model)
        settings = body.settings(len(prompt_ids), model.context_length)
        completions = await _while_connected(request, engine.submit(prompt_ids, settings, body.n))
        if completions is None:
            return Response(status_code=CLIENT_CLOSED_REQUEST)
        return JSONResponse(sampling_reply(model, len(prompt_ids), completions, chat=isinstance(body, ChatRequest)))

    @router.post("/v1/chat/completions")
    async def chat_completions(body: ChatRequest, request: Request) -> Response:
        return await sample(body, request)

    @router.post("/v1/completions")
    async def completions(body: CompletionRequest, request: Request) -> Response:
        return await sample(body, request)

    @router.get("/v1/models")
    async def models() -> Response:
        return JSONResponse(models_reply(model, created))

    @router.get("/metrics")
    async def metrics() -> Response:
        return PlainTextResponse(metrics_reply(engine))

    return router


async def _while_connected(request: Request, results: list[Future[Completion]]) -> list[Completion] | None:
    """Waits for the results, or cancels them and returns None when the client goes away."""

    async def collect() -> list[Completion]:
        return await asyncio.gather(*map(asyncio.wrap_future, results))

    async def disconnect() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    answered, disconnected = asyncio.create_task(collect()), asyncio.create_task(disconnect())
    try:
        await asyncio.wait([answered, disconnected], return_when=asyncio.FIRST_COMPLETED)
        return answered.result() if answered.done() else None
    finally:
        answered.cancel()
        disconnected.cancel()
        for result in results:
            result.cancel()
