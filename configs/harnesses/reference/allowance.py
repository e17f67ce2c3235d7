"""What the budget still pays for. An episode that overruns it scores nothing, so a last turn is always kept back."""

BYTES_A_TOKEN = 2.5  # low on purpose: tables and code take more tokens than prose
LEAST_REPLY_TOKENS = 256
SHARE_OF_TIME_KEPT = 0.05


class Allowance:
    def __init__(self, budget: dict[str, float]) -> None:
        self.budget = budget  # the host keeps it up to date
        self.seconds_before = budget["seconds"]
        self.seconds_kept = SHARE_OF_TIME_KEPT * budget["seconds"]
        self.slowest = 0.0

    def affords(self, turns: int, prompt_length: int) -> bool:
        """So many turns, and then the last."""
        return (
            self.budget["steps"] > turns
            and self.reply_tokens(prompt_length, turns) >= LEAST_REPLY_TOKENS
            and not self.is_short_of_time()
        )

    def affords_last_turn(self, prompt_length: int) -> bool:
        return self.budget["steps"] >= 1 and self.reply_tokens(prompt_length, 0) >= LEAST_REPLY_TOKENS

    def reply_tokens(self, prompt_length: int, turns_after: int) -> int:
        """A reply is paid for again in each later prompt, and each later turn needs room for its own."""
        left = self.budget["tokens"] - turns_after * LEAST_REPLY_TOKENS
        return int(left / (turns_after + 1) - prompt_length / BYTES_A_TOKEN)

    def is_short_of_time(self) -> bool:
        """This is asked between calls, so it also learns how long the slowest took."""
        left = self.budget["seconds"]
        self.slowest, self.seconds_before = max(self.slowest, self.seconds_before - left), left
        return left < self.seconds_kept + 2 * self.slowest
