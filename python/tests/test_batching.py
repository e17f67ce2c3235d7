"""Concurrent requests, through the real process."""

import json
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from reference import Reference
from service import KEY, Service, texts, wait_until


@contextmanager
def long_request(service: Service, samples: int) -> Iterator[None]:
    """Holds a request open, and hangs up without reading its reply."""
    # The tiny model's greedy reply to this prompt fills the context.
    body = json.dumps({"prompt": "LOOP", "temperature": 0, "n": samples})
    head = f"host: test\r\nauthorization: Bearer {KEY}\r\ncontent-type: application/json\r\ncontent-length: {len(body)}"
    with socket.create_connection((service.url.host, service.url.port)) as connection:
        connection.sendall(f"POST /v1/completions HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
        wait_until(lambda: service.metric("num_requests_running") == min(samples, 16))
        yield
    wait_until(lambda: service.metric("num_requests_running") + service.metric("num_requests_waiting") == 0)


def test_64_greedy_requests_share_steps_and_equal_generate(service: Service, reference: Reference) -> None:
    cases = [(f"{index} " + "word " * (index * 7 % 23), 160 if index % 16 == 0 else 1 + index) for index in range(64)]
    steps_before = service.metric("iteration_tokens_total_count")
    replies = service.complete_at_once([{"prompt": p, "max_tokens": limit, "temperature": 0} for p, limit in cases])
    steps = service.metric("iteration_tokens_total_count") - steps_before

    for (prompt, limit), reply in zip(cases, replies, strict=True):
        expected = reference.token_ids(prompt, limit)
        ended = expected[-1] == reference.tokenizer.eos_token_id
        assert texts(reply) == [reference.tokenizer.decode(expected, skip_special_tokens=True)]
        assert reply["usage"]["completion_tokens"] == len(expected)
        assert reply["choices"][0]["finish_reason"] == ("stop" if ended else "length")
    assert steps < sum(reply["usage"]["completion_tokens"] - 1 for reply in replies)


def test_a_seeded_reply_does_not_depend_on_its_batch(service: Service) -> None:
    settings = [{"temperature": 0}, {"temperature": 1.5}, {"top_p": 0.8}, {"top_k": 5, "n": 2}]
    bodies = [{"prompt": "a" * (1 + 9 * i), "seed": i, "max_tokens": 30, **settings[i % 4]} for i in range(8)]
    alone = [texts(service.complete(**body)) for body in bodies]
    with long_request(service, samples=2):
        assert [texts(reply) for reply in service.complete_at_once(bodies)] == alone


def test_a_short_request_is_answered_while_a_long_one_runs(service: Service, reference: Reference) -> None:
    with long_request(service, samples=2):
        reply = service.complete(prompt="Hello", temperature=0, max_tokens=5)
        assert service.metric("num_requests_running") >= 2
    assert texts(reply) == [reference.text("Hello", 5)]


def test_rows_past_the_limit_wait_and_a_disconnect_drops_them_all(service: Service) -> None:
    tokens_before = service.metric("generation_tokens_total")
    with long_request(service, samples=128):
        assert service.metric("num_requests_waiting") == 128 - 16
    # Left to run, the first 16 rows alone would make this many.
    assert service.metric("generation_tokens_total") - tokens_before < 16 * 4000
