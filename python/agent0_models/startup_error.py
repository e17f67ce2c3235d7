"""Failures that the user can put right."""


class StartupError(Exception):
    """Its message is one sentence for the user that says what to do."""


def first_line(error: BaseException) -> str:
    lines = str(error).strip().splitlines()
    return lines[0].rstrip(".: ") if lines else type(error).__name__
