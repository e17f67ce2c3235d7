"""Times Math-Verify, with its default settings, on the sets of replies that grader.ts sends as JSON."""

import json
import sys
import time
from importlib.metadata import version

from math_verify import parse, verify


def grade(gold: str, response: str) -> bool:
    return bool(verify(parse(f"${gold}$"), parse(response)))


def time_set(replies: list[dict[str, str]]) -> dict[str, object]:
    start = time.perf_counter()
    verdicts = [grade(reply["gold"], reply["response"]) for reply in replies]
    return {"seconds": time.perf_counter() - start, "verdicts": verdicts}


sets = json.load(sys.stdin)
grade(r"\frac{1}{2}", r"\boxed{\sqrt{0.25}}")
timings = {name: time_set(replies) for name, replies in sets.items()}
json.dump({"version": version("math-verify"), "sets": timings}, sys.stdout)
