"""Function calls on the chat route."""

import json
from pathlib import Path

import pytest
from service import Json, Service
from tiny_model import byte_tokenizer

from agent0_models.api.replies import sampling_reply
from agent0_models.api.requests import ChatRequest
from agent0_models.model.loading import load_model
from agent0_models.model.source import find_model
from agent0_models.model.text_codec import TextCodec
from agent0_models.model.tool_calls import split_calls
from agent0_models.sampling.settings import Completion

TOOLS = [{"type": "function", "function": {"name": "run", "parameters": {"type": "object"}}}]
CALL = {"id": "a", "type": "function", "function": {"name": "run", "arguments": '{"code": "1+1"}'}}
HISTORY = [
    {"role": "user", "content": "Add"},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "a", "content": "2"},
    {"role": "tool", "tool_call_id": "b", "content": "3"},
]
BLOCK = '<tool_call>\n{"name": "run", "arguments": {"code": "1+1"}}\n</tool_call>'
TEMPLATE_WITH_TOOLS = (
    "{% for tool in tools %}[{{ tool.function.name }}]{% endfor %}"
    "{% for message in messages %}({{ message.role }} {{ message.tool_call_id }}:{{ message.content }}"
    "{% for call in message.tool_calls %}{{ call.function.arguments.code }}{% endfor %}){% endfor %}"
)


def rendered(template: str | None) -> str:
    tokenizer = byte_tokenizer(template)
    messages = [message.plain() for message in ChatRequest(messages=HISTORY).messages]
    return tokenizer.decode(TextCodec(tokenizer).encode_chat(messages, TOOLS, {}))


def test_the_template_gets_tools_calls_and_results() -> None:
    assert rendered(TEMPLATE_WITH_TOOLS) == "[run](user :Add)(assistant :1+1)(tool a:2)(tool b:3)"


def test_without_a_template_calls_and_results_become_text() -> None:
    results = "<tool_response>\n2\n</tool_response>\n<tool_response>\n3\n</tool_response>"
    assert rendered(None) == f"User: Add\n\nAssistant: {BLOCK}\n\nUser: {results}\n\nAssistant:"


def test_a_template_that_ignores_tools_still_answers(service: Service) -> None:
    reply = service.chat(messages=HISTORY, tools=TOOLS, tool_choice="auto", temperature=0, max_tokens=4)
    tokens = service.http.post("/tokenize", json={"messages": HISTORY, "tools": TOOLS}).json()["tokens"]
    assert (reply["usage"]["prompt_tokens"], reply["usage"]["completion_tokens"]) == (len(tokens), 4)
    assert BLOCK in byte_tokenizer(None).decode(tokens)


def test_a_call_cannot_be_forced(service: Service) -> None:
    body = {"messages": HISTORY, "tools": TOOLS, "tool_choice": "required"}
    response = service.http.post("/v1/chat/completions", json=body)
    assert (response.status_code, response.json()["error"]["param"]) == (400, "tool_choice")


@pytest.mark.parametrize(
    ("text", "rest", "programs"),
    [
        (f"First.\n{BLOCK}\n{BLOCK}", "First.", ["1+1", "1+1"]),
        (BLOCK.removesuffix("</tool_call>"), "", ["1+1"]),
        (BLOCK.replace("1+1", "a\nb"), "", ["a\nb"]),
        (BLOCK.replace("1+1", "</tool_call><tool_call>"), "", ["</tool_call><tool_call>"]),
        (f"<tool_call>{json.dumps(CALL['function'])}</tool_call>", "", ["1+1"]),
        (f"<tool_call>{{oops</tool_call>{BLOCK}", "<tool_call>{oops</tool_call>", ["1+1"]),
        (f"<think>{BLOCK}</think>{BLOCK}", f"<think>{BLOCK}</think>", ["1+1"]),
    ],
)
def test_calls_are_taken_out_of_the_text(text: str, rest: str, programs: list[str]) -> None:
    content, calls = split_calls(text)
    assert (content, [json.loads(call.arguments)["code"] for call in calls]) == (rest, programs)


@pytest.mark.parametrize(
    "text",
    [" plain ", BLOCK[:30], "<tool_call>[1]</tool_call>", '<tool_call>{"name": 1}</tool_call>', f"<think>{BLOCK}"],
)
def test_what_is_no_call_stays_text(text: str) -> None:
    assert split_calls(text) == (text, [])


def test_a_scripted_completion_is_answered_in_openais_shape(model_folder: Path) -> None:
    model = load_model(find_model(str(model_folder)))

    def choice(**fields: object) -> Json:
        request = ChatRequest(messages=HISTORY, **fields)
        return sampling_reply(model, request, 1, [Completion(BLOCK, [1], [0.0], "stop")])["choices"][0]

    called = choice(tools=TOOLS)
    [call] = called["message"]["tool_calls"]
    assert (called["finish_reason"], called["message"]["content"]) == ("tool_calls", None)
    assert call == CALL | {"id": call["id"]}
    for plain in (choice(), choice(tools=TOOLS, tool_choice="none")):
        assert (plain["finish_reason"], plain["message"]) == ("stop", {"role": "assistant", "content": BLOCK})


def test_tags_that_are_special_tokens_stay_in_the_reply() -> None:
    tokenizer = byte_tokenizer(None)
    tokenizer.add_tokens(["<tool_call>", "</tool_call>"], special_tokens=True)
    assert TextCodec(tokenizer).decode(tokenizer.encode(f"{BLOCK}<|end|>")) == BLOCK
