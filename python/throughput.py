"""Times the service on concurrent questions against `generate` on one question at a time, and compares the replies.

python python/throughput.py MODEL QUESTIONS.jsonl [--limit 20] [--max-tokens 512] [--service-only]
"""

import argparse
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import httpx2

Conversation = list[dict[str, str]]


def time_service(model: str, conversations: list[Conversation], max_tokens: int) -> list[str]:
    command = [sys.executable, "-B", "-m", "agent0_models", "--model", model]
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parent), "AGENT0_MODEL_SERVICE_KEY": ""}
    launched = time.perf_counter()
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as service:
        assert service.stdout is not None
        first_line = json.loads(service.stdout.readline())
        if "error" in first_line:
            sys.exit(first_line["error"])
        print(f"service ready: {time.perf_counter() - launched:.1f} s")
        client = httpx2.Client(base_url=first_line["url"], timeout=None, trust_env=False)

        def ask(messages: Conversation) -> Any:
            body = {"messages": messages, "temperature": 0, "max_tokens": max_tokens}
            return client.post("/chat/completions", json=body).raise_for_status().json()

        started = time.perf_counter()
        with client, ThreadPoolExecutor(len(conversations)) as pool:
            replies = list(pool.map(ask, conversations))
        report("service, all at once", started, sum(reply["usage"]["completion_tokens"] for reply in replies))
    return [reply["choices"][0]["message"]["content"] for reply in replies]


def time_generate(model: str, conversations: list[Conversation], max_tokens: int) -> list[str]:
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer: Any = AutoTokenizer.from_pretrained(model)
    network: Any = AutoModelForCausalLM.from_pretrained(model, dtype="float32")
    started = time.perf_counter()
    outputs = []
    for messages in conversations:
        inputs = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
        output = network.generate(**inputs, do_sample=False, max_new_tokens=max_tokens)
        outputs.append(output[0, inputs["input_ids"].shape[1] :])
    report("generate on the CPU, one at a time", started, sum(map(len, outputs)))
    return [tokenizer.decode(output, skip_special_tokens=True) for output in outputs]


def report(label: str, started: float, tokens: int) -> None:
    seconds = time.perf_counter() - started
    print(f"{label}: {tokens} tokens in {seconds:.1f} s, {tokens / seconds:.0f} tokens/s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("questions", type=Path, help="JSON lines with a `question` field")
    parser.add_argument("--limit", type=int, default=20)
    parser.add_argument("--max-tokens", type=int, default=512)
    parser.add_argument("--service-only", action="store_true")
    arguments = parser.parse_args()
    lines = arguments.questions.read_text(encoding="utf-8").splitlines()[: arguments.limit]
    conversations = [[{"role": "user", "content": json.loads(line)["question"]}] for line in lines]
    batched = time_service(arguments.model, conversations, arguments.max_tokens)
    if not arguments.service_only:
        alone = time_generate(arguments.model, conversations, arguments.max_tokens)
        print(f"identical replies: {sum(a == b for a, b in zip(batched, alone, strict=True))} of {len(alone)}")


if __name__ == "__main__":
    main()
