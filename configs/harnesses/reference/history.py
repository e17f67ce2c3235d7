"""The conversation, kept in a form that can be shortened, and sent with or without function calling."""

import json
from dataclasses import dataclass

from agent0_sandbox.host import Message

from calls import Call

OLD_TEXT_LENGTH = 300
DIGEST_LINES = 10
DIGEST_LINE_LENGTH = 100


def trimmed(text: str, length: int) -> str:
    """Keeps both ends: a listing begins with what matters, and a failure ends with it."""
    gap = "\n[… cut …]\n"
    half = (length - len(gap)) // 2
    return text if len(text) <= length else f"{text[:half]}{gap}{text[-half:]}"


@dataclass
class Turn:
    reply: Message
    text: str
    calls: list[Call]
    remark: str = ""  # the harness's own words to the model

    @classmethod
    def cut_off(cls, reply: Message, remark: str) -> "Turn":
        return cls({}, trimmed(reply["content"] or "", 10 * OLD_TEXT_LENGTH), [], remark)

    def messages(self, native: bool) -> list[Message]:
        said = {**self.reply, "role": "assistant", "content": self.text}
        said.pop("tool_calls", None)
        said.pop("finish_reason", None)
        outputs = []
        messages = [said]
        for call in self.calls:
            # The mended call goes back, since some servers refuse a history that holds broken JSON.
            function = {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)}
            if native and call.native:
                said.setdefault("tool_calls", []).append({**call.native, "function": function})
                messages.append({"role": "tool", "tool_call_id": call.native["id"], "content": call.output})
                continue
            if call.native:
                said["content"] += f"\n```json\n{json.dumps({'name': call.name, 'arguments': call.arguments})}\n```"
            outputs.append(f"Output of {call.name}:\n{call.output}")
        if not said["content"] and not self.calls:
            said["content"] = "(nothing)"  # some servers refuse an empty message
        return with_user_text(messages, *outputs, self.remark)

    def shorten(self, length: int) -> None:
        self.reply = {}  # and with it the reasoning
        self.text = trimmed(self.text, length)
        for call in self.calls:
            call.output = trimmed(call.output, length)
            for name, value in call.arguments.items():
                call.arguments[name] = trimmed(value, length) if isinstance(value, str) else value


def with_user_text(messages: list[Message], *parts: str) -> list[Message]:
    """Many chat templates refuse two user messages in a row."""
    text = "\n\n".join(filter(None, parts))
    if not text:
        return messages
    if messages and messages[-1]["role"] == "user":
        return [*messages[:-1], {"role": "user", "content": f"{messages[-1]['content']}\n\n{text}"}]
    return [*messages, {"role": "user", "content": text}]


class History:
    def __init__(self, task: list[Message]) -> None:
        self.task_instructions = [message["content"] for message in task if message["role"] == "system"]
        self.task = [message for message in task if message["role"] != "system"]
        self.notes: list[str] = []  # they follow the task, and are the last thing to be dropped
        self.digest: list[str] = []  # the calls of turns that were dropped
        self.turns: list[Turn] = []

    def messages(self, instructions: str, native: bool, closing: str = "") -> list[Message]:
        digest = "\n".join(["Earlier turns were dropped. They ended with:", *self.digest]) if self.digest else ""
        messages = [{"role": "system", "content": "\n\n".join([instructions, *self.task_instructions])}]
        messages += with_user_text(self.task, *self.notes, digest)
        for turn in self.turns:
            messages += turn.messages(native)
        return with_user_text(messages, closing)

    def length(self) -> int:
        return len(json.dumps(self.messages("", native=True), ensure_ascii=False).encode(errors="replace"))

    def compact(self) -> bool:
        """Halves what has been added to the task, giving up the oldest first. False if nothing is left to give up."""
        before = self.length()
        target = (before + History(self.task).length()) // 2
        for turn in self.turns[:-2]:
            turn.shorten(OLD_TEXT_LENGTH)
        while len(self.turns) > 1 and self.length() > target:
            for _ in range(max(1, len(self.turns) // 4)):
                self._drop_oldest()
        if self.turns and self.length() > target:
            self.turns[0].shorten(max(OLD_TEXT_LENGTH, (before - target) // 2))
        if self.length() >= before:
            self.notes, self.digest = [], []
        return self.length() < before

    def _drop_oldest(self) -> None:
        calls = self.turns.pop(0).calls
        self.digest += [f"{call.name} {json.dumps(call.arguments)}"[:DIGEST_LINE_LENGTH] for call in calls]
        del self.digest[:-DIGEST_LINES]
