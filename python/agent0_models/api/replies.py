"""The reply bodies, with vLLM's field names."""

import time
import uuid
from typing import Any

from agent0_models.model.loading import LoadedModel
from agent0_models.sampling.engine import Engine
from agent0_models.sampling.settings import Completion

Json = dict[str, Any]


def models_reply(model: LoadedModel, created: int) -> Json:
    card = {
        "id": model.source.name,
        "object": "model",
        "created": created,
        "owned_by": "agent0",
        "root": model.source.name,
        "max_model_len": model.context_length,
    }
    return {"object": "list", "data": [card]}


def sampling_reply(model: LoadedModel, prompt_tokens: int, completions: list[Completion], *, chat: bool) -> Json:
    completion_tokens = sum(len(completion.token_ids) for completion in completions)
    return {
        "id": f"{'chatcmpl' if chat else 'cmpl'}-{uuid.uuid4().hex}",
        "object": "chat.completion" if chat else "text_completion",
        "created": int(time.time()),
        "model": model.source.name,
        "system_fingerprint": model.source.fingerprint,
        "choices": [_choice(index, completion, chat=chat) for index, completion in enumerate(completions)],
        "usage": {
            "prompt_tokens": prompt_tokens,
            "completion_tokens": completion_tokens,
            "total_tokens": prompt_tokens + completion_tokens,
        },
    }


def _choice(index: int, completion: Completion, *, chat: bool) -> Json:
    content: Json = (
        {"message": {"role": "assistant", "content": completion.text}} if chat else {"text": completion.text}
    )
    return {
        "index": index,
        **content,
        "logprobs": None,
        "finish_reason": completion.finish_reason,
        "stop_reason": completion.stop_string,
    }


def metrics_reply(engine: Engine) -> str:
    metrics = {
        "vllm:num_requests_running": engine.running,
        "vllm:num_requests_waiting": engine.waiting,
        "vllm:generation_tokens_total": engine.counters.generated_tokens,
        "vllm:num_preemptions_total": engine.counters.preemptions,
        "vllm:iteration_tokens_total_count": engine.counters.steps,
    }
    return "".join(f"{name} {value}\n" for name, value in metrics.items())
