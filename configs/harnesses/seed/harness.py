"""The least that makes an agent: call the model, run its tool calls, and stop when it finishes."""

import json
from pathlib import Path

from agent0_sandbox.host import Host, Message, Tool

FINISH: Tool = {
    "type": "function",
    "function": {
        "name": "finish",
        "description": "End the task and give the final answer.",
        "parameters": {"type": "object", "properties": {"answer": {"type": "string"}}, "required": ["answer"]},
    },
}


def run(host: Host) -> str:
    # Many chat templates take only one system message.
    instructions = [Path("system_prompt.md").read_text()]
    instructions += [message["content"] for message in host.messages if message["role"] == "system"]
    messages: list[Message] = [{"role": "system", "content": "\n".join(instructions)}]
    messages += [message for message in host.messages if message["role"] != "system"]
    has_own_finish = any(tool["function"]["name"] == "finish" for tool in host.tools)
    tools = host.tools if has_own_finish else [*host.tools, FINISH]

    while True:
        reply = host.model(messages, tools)
        messages.append(reply)
        if not reply.get("tool_calls"):
            return str(reply["content"] or "")
        for call in reply["tool_calls"]:
            name, arguments = call["function"]["name"], call["function"]["arguments"]
            if name == "finish" and not has_own_finish:
                return answer_in(arguments)
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": host.tool(name, arguments)})


def answer_in(arguments: str) -> str:
    try:
        answer = json.loads(arguments)["answer"]
    except (ValueError, KeyError, TypeError):
        return arguments
    return answer if isinstance(answer, str) else json.dumps(answer)
