"""Finds the tool calls in a reply, however the model wrote them, and mends those whose meaning is plain."""

import ast
import contextlib
import json
import re
from dataclasses import dataclass
from typing import Any

from agent0_sandbox.host import Message, Tool

SHELL_NAMES = {"bash", "sh", "shell", "terminal"}
BLOCK = re.compile(
    r"^```(?P<language>\w*) *\n(?P<fenced>.*?)\n``` *$|<tool_call>(?P<tagged>.*?)</tool_call>", re.M | re.S
)


@dataclass
class Call:
    name: str
    arguments: dict[str, Any]
    objection: str = ""  # why it cannot be run
    native: Message | None = None  # as the endpoint gave it, unless it was found in the text
    output: str = ""


def parsed(text: str) -> Any:
    """JSON, or a Python literal, which allows single quotes and a trailing comma. Otherwise the text itself."""
    bare = re.sub(r"^```\w*\n|\n```$", "", text.strip())
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(bare, strict=False)
    with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return json.loads(json.dumps(ast.literal_eval(bare)))
    return text


def is_sendable(arguments: dict[str, Any]) -> bool:
    try:
        json.dumps(arguments, allow_nan=False)
    except ValueError:
        return False
    return True


class Toolbox:
    def __init__(self, tools: list[Tool]) -> None:
        names = {tool["function"]["name"] for tool in tools}
        self.has_shell = "shell" in names
        self.finish = "final_answer" if "finish" in names else "finish"
        answer = {"type": "object", "properties": {"answer": {"type": "string"}}, "required": ["answer"]}
        finish = {"name": self.finish, "description": "End the task and give the final answer.", "parameters": answer}
        self.definitions: list[Tool] = [*tools, {"type": "function", "function": finish}] if tools else []
        self.schemas = {tool["function"]["name"]: tool["function"].get("parameters") or {} for tool in self.definitions}
        self.model_calls_functions = False

    def read(self, reply: Message) -> tuple[str, list[Call]]:
        """The reply's text and its calls. Text after a written call is dropped, as it rests on an imagined output."""
        text = reply["content"] or ""
        if natives := reply.get("tool_calls"):
            self.model_calls_functions = True
            return text, [self._mend(call["function"]["name"], call["function"]["arguments"], call) for call in natives]
        for block in BLOCK.finditer(text):
            if call := self._written_call(block):
                return text[: block.end()], [call]
        return text, []

    def _written_call(self, block: re.Match[str]) -> Call | None:
        if (block["language"] or "").lower() in SHELL_NAMES:
            # From a model that calls functions, such a block is part of its answer.
            is_call = self.has_shell and not self.model_calls_functions
            return Call("shell", {"command": block["fenced"]}) if is_call else None
        value = parsed(block["fenced"] or block["tagged"] or "")
        if not isinstance(value, dict) or not {"arguments", "parameters"} & value.keys():
            return None
        name = str(value.get("name"))
        if not block["tagged"] and not self._known_name(name):
            return None
        return self._mend(name, value.get("arguments", value.get("parameters")))

    def _known_name(self, given: str) -> str | None:
        if given in self.schemas:
            return given
        plain = given.strip().removeprefix("functions.").lower()
        names = {name.lower(): name for name in self.schemas}
        return names.get(plain) or ("shell" if self.has_shell and plain in SHELL_NAMES else None)

    def _mend(self, given_name: str, given: Any, native: Message | None = None) -> Call:
        name = self._known_name(given_name)
        if name is None:
            return Call(given_name, {}, f"There is no such tool. Choose from: {', '.join(self.schemas)}.", native)
        schema = self.schemas[name]
        required = schema.get("required", [])
        arguments = self._arguments(given, schema)
        if arguments is None or not arguments.keys() >= set(required) or not is_sendable(arguments):
            return Call(name, {}, f"Give the arguments as one JSON object of this schema: {json.dumps(schema)}", native)
        if name == self.finish and not isinstance(arguments["answer"], str):
            arguments["answer"] = json.dumps(arguments["answer"], ensure_ascii=False)
        return Call(name, arguments, native=native)

    @staticmethod
    def _arguments(given: Any, schema: dict[str, Any]) -> dict[str, Any] | None:
        value = parsed(given) if isinstance(given, str) else given
        if isinstance(value, str) and isinstance(inner := parsed(value), dict):  # encoded twice
            value = inner
        if value in (None, ""):
            return {}
        properties = schema.get("properties", {})
        if len(properties) != 1:
            return value if isinstance(value, dict) else None
        [only] = properties
        if isinstance(value, dict):  # with one parameter, another name for it can mean nothing else
            return {only: next(iter(value.values()))} if len(value) == 1 else value
        text = value if isinstance(value, str) else given
        is_bare_value = isinstance(text, str) and not text.lstrip().startswith(("{", "["))
        return {only: text} if is_bare_value else None
