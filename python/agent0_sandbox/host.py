"""All that a harness can ask for. It is given a Host, and may import this module for the types."""

import json
from _thread import allocate_lock
from collections.abc import Callable
from typing import Any

Message = dict[str, Any]
Tool = dict[str, Any]


class Host:
    class ContextOverflow(Exception):  # noqa: N818
        """The messages do not fit in the model's context."""

    class BadRequest(Exception):  # noqa: N818
        """The host or the model's endpoint does not accept the request as it is."""

    def __init__(self, task: dict[str, Any], ask: Callable[[dict[str, Any]], Any]) -> None:
        self.messages: list[Message] = task["messages"]  # the task
        self.tools: list[Tool] = task["tools"]  # the environment's, as OpenAI function definitions
        self.budget: dict[str, float] = task["budget"]  # the steps, tokens and seconds that are left
        self._ask = ask
        self._turn = allocate_lock()

    def model(
        self,
        messages: list[Message],
        tools: list[Tool] | None = None,
        max_tokens: int | None = None,
        stop: list[str] | None = None,
    ) -> Message:
        """The reply has `role`, `content`, `finish_reason` and perhaps `tool_calls`. It may be appended as it is."""
        reply: Message = self._request(method="model", messages=messages, tools=tools, maxTokens=max_tokens, stop=stop)
        return reply

    def tool(self, name: str, arguments: dict[str, Any] | str) -> str:
        text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
        output: str = self._request(method="tool", name=name, arguments=text)
        return output

    def _request(self, **request: Any) -> Any:
        with self._turn:  # a harness's threads take turns
            reply = self._ask(request)
            self.budget.update(reply["budget"])
        if "error" in reply:
            raise getattr(self, reply["error"])(reply["message"])
        return reply["value"]
