"""Function calls as Qwen's and Hermes's chat templates write them: JSON between `<tool_call>` tags."""

import json
import re
from dataclasses import dataclass
from typing import Any

OPEN, CLOSE = "<tool_call>", "</tool_call>"
END_OF_REASONING = "</think>"

Message = dict[str, Any]

_OPENING = re.compile(rf"{OPEN}\s*")
_CLOSING = re.compile(rf"\s*(?:{CLOSE}|\Z)")
# Models often leave a program's line breaks unescaped.
_LENIENT_JSON = json.JSONDecoder(strict=False)


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: str
    """JSON."""


def split_calls(text: str) -> tuple[str, list[ToolCall]]:
    """The text without its calls, and the calls. A block that is malformed, or is part of reasoning, stays text."""
    rest, calls, taken = "", [], 0
    for opening in _OPENING.finditer(text, _end_of_reasoning(text)):
        if opening.start() >= taken and (found := _read_call(text, opening.end())):
            rest += text[taken : opening.start()]
            call, taken = found
            calls.append(call)
    return (rest + text[taken:]).strip() if calls else text, calls


def parse_arguments(arguments: Any) -> Any:
    """Templates want the arguments themselves, and not their JSON. Text that is no JSON stays as it is."""
    try:
        return _LENIENT_JSON.decode(arguments or "{}") if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        return arguments


def as_plain_turns(messages: list[Message]) -> list[Message]:
    """For a template that knows no calls, and would drop them or refuse their results."""
    turns: list[Message] = []
    for before, message in zip([None, *messages], messages, strict=False):
        if message["role"] != "tool":
            functions = (json.dumps(call["function"], ensure_ascii=False) for call in message.get("tool_calls", []))
            parts = [message["content"], *(f"{OPEN}\n{function}\n{CLOSE}" for function in functions)]
            turns.append({"role": message["role"], "content": "\n".join(filter(None, parts))})
            continue
        result = f"<tool_response>\n{message['content']}\n</tool_response>"
        # Some templates insist that the user and the assistant alternate.
        if before and before["role"] == "tool":
            turns[-1]["content"] += f"\n{result}"
        else:
            turns.append({"role": "user", "content": result})
    return turns


def _end_of_reasoning(text: str) -> int:
    if END_OF_REASONING in text:
        return text.index(END_OF_REASONING)
    return len(text) if text.lstrip().startswith("<think>") else 0


def _read_call(text: str, start: int) -> tuple[ToolCall, int] | None:
    try:
        # The JSON says where it ends, since a string in it may hold the closing tag.
        value, end = _LENIENT_JSON.raw_decode(text, start)
    except (ValueError, RecursionError):
        return None
    closing = _CLOSING.match(text, end)
    if not (closing and isinstance(value, dict) and isinstance(name := value.get("name"), str) and name.isprintable()):
        return None
    return ToolCall(name, json.dumps(parse_arguments(value.get("arguments", {})))), closing.end()
