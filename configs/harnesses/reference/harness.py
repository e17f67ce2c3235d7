"""An agent that looks around, plans, works, and checks its answer, all within its budget."""

import json
from pathlib import Path

from agent0_sandbox.host import Host, Message

from allowance import Allowance
from calls import Call, Toolbox
from history import History, Turn, trimmed

SURVEY = "find . -type f -not -path '*/.*' -printf '%P (%s bytes)\\n' | sort | sed -n '1,60p;61s/.*/and more/p'"
OUTPUT_LENGTH = 8000
PLAN_TOKENS = 1024
PLAN_LENGTH = 1500
LEAST_TURNS_TO_PLAN = 8
LEAST_TURNS_TO_REVIEW = 2
MOST_CALLS_A_TURN = 8
MOST_IDLE_TURNS = 4  # in a row, with nothing new learnt


def prompt(name: str) -> str:
    return Path(f"prompts/{name}.md").read_text().strip()


class Agent:
    def __init__(self, host: Host) -> None:
        self.host = host
        self.toolbox = Toolbox(host.tools)
        self.history = History(host.messages)
        self.allowance = Allowance(host.budget)
        self.offers_functions = True
        self.seen: set[tuple[str, str, str]] = set()
        self.idle_turns = 0
        self.draft: str | None = None

    def solve(self) -> str:
        if self.toolbox.has_shell:
            files = self.host.tool("shell", {"command": SURVEY})
            self.history.notes.append(f"The workspace holds:\n{trimmed(files, OUTPUT_LENGTH // 2)}")
        if self.host.tools and self.affords(LEAST_TURNS_TO_PLAN):
            self.plan()
        while self.affords(1) and self.idle_turns < MOST_IDLE_TURNS:
            reply = self.ask(turns_after=1)
            if reply is not None and (answer := self.act(reply)) is not None:
                return answer
        return self.last_turn()

    def plan(self) -> None:
        request = f"{prompt('plan')} {', '.join(tool['function']['name'] for tool in self.host.tools)}."
        messages = self.history.messages(prompt("system"), native=False, closing=request)
        try:
            plan = self.host.model(messages, max_tokens=PLAN_TOKENS)["content"]
        except (Host.ContextOverflow, Host.BadRequest):
            return
        if plan:
            self.history.notes.append(f"Your plan, to carry out now:\n{trimmed(plan, PLAN_LENGTH)}")

    def ask(self, turns_after: int, closing: str = "") -> Message | None:
        """None if the request was refused. The next one is then smaller or plainer."""
        messages = self.history.messages(self.instructions(), self.offers_functions, closing)
        tools = self.toolbox.definitions if self.offers_functions else None
        try:
            return self.host.model(messages, tools, self.allowance.reply_tokens(self.prompt_length(), turns_after))
        except Host.ContextOverflow:
            if not self.history.compact():
                raise
        except Host.BadRequest:
            if not self.offers_functions:
                raise
            self.offers_functions = False
        return None

    def act(self, reply: Message) -> str | None:
        """Returns the answer once it is final."""
        self.idle_turns += 1
        if reply["finish_reason"] == "length":
            self.history.turns.append(Turn.cut_off(reply, prompt("cut_off")))
            return None
        turn = Turn(reply, *self.toolbox.read(reply))
        self.history.turns.append(turn)
        answer = self.answer_in(turn)
        if answer is None:
            for number, call in enumerate(turn.calls):
                call.output = self.run_call(call) if number < MOST_CALLS_A_TURN else "Not run: too many calls at once."
            return None
        if self.draft is not None:
            return self.settled(answer)
        if not answer.strip() and not turn.calls:
            turn.remark = prompt("empty")
            return None
        self.draft = answer
        for call in turn.calls:
            call.output = "Noted."
        turn.remark = prompt("review")
        self.idle_turns = 0
        return None if self.affords(LEAST_TURNS_TO_REVIEW) else answer

    def answer_in(self, turn: Turn) -> str | None:
        if not turn.calls:
            return turn.text
        is_final = all(call.name == self.toolbox.finish and not call.objection for call in turn.calls)
        return str(turn.calls[0].arguments["answer"]) if is_final else None

    def run_call(self, call: Call) -> str:
        if call.objection:
            return call.objection
        if call.name == self.toolbox.finish:
            return "Not finished: read the other calls' results first."
        if self.allowance.is_short_of_time():
            return "Not run: time is nearly up."
        try:
            output = trimmed(self.host.tool(call.name, call.arguments), OUTPUT_LENGTH)
        except Host.BadRequest as refusal:
            return str(refusal)
        event = (call.name, json.dumps(call.arguments, sort_keys=True), output)
        if event in self.seen:
            return f"{output}\n\n{prompt('repeated')}"
        self.seen.add(event)
        self.idle_turns = 0
        return output

    def last_turn(self) -> str:
        while not self.allowance.affords_last_turn(self.prompt_length()) and self.history.compact():
            pass
        while self.allowance.affords_last_turn(self.prompt_length()):
            if reply := self.ask(turns_after=0, closing=prompt("last_turn")):
                turn = Turn(reply, *self.toolbox.read(reply))
                return self.settled(self.answer_in(turn) or "") or turn.text or self.best_so_far()
        return self.best_so_far()

    def settled(self, answer: str) -> str:
        confirms = not answer.strip() or answer.strip(" \n*`").upper().startswith("CONFIRMED")
        return self.draft if confirms and self.draft is not None else answer

    def best_so_far(self) -> str:
        return self.draft or next((turn.text for turn in reversed(self.history.turns) if turn.text), "")

    def instructions(self) -> str:
        parts = [prompt("system"), *([prompt("shell")] if self.toolbox.has_shell else [])]
        if self.host.tools and not self.offers_functions:
            parts += [prompt("text_calls"), *(json.dumps(tool["function"]) for tool in self.host.tools)]
            parts += [prompt("text_shell")] if self.toolbox.has_shell else []
        return "\n\n".join(parts)

    def prompt_length(self) -> int:
        return len(self.instructions()) + len(json.dumps(self.toolbox.definitions)) + self.history.length()

    def affords(self, turns: int) -> bool:
        return self.allowance.affords(turns, self.prompt_length())


def run(host: Host) -> str:
    agent = Agent(host)
    try:
        return agent.solve()
    except (Host.ContextOverflow, Host.BadRequest):
        if not agent.history.turns:
            raise  # the task itself was refused, which the host should report
        return agent.best_so_far()
