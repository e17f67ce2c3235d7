"""The models being served, which take turns on one thread."""

import threading
from collections import deque
from concurrent.futures import Future
from dataclasses import replace
from importlib.util import find_spec
from typing import NoReturn

from agent0_models.model.source import ModelSource, find_version
from agent0_models.sampling.engine import Engine
from agent0_models.startup_error import StartupError, first_line


class Versions:
    """Loads and runs on the thread that made it: another would start a second OpenMP pool, which slows both."""

    def __init__(self, max_rows: int | None, max_tokens: int | None, only: ModelSource | None) -> None:
        """With `only`, that model answers to any name."""
        self.is_fixed = only is not None
        self._limits = (max_rows, max_tokens)
        self._engines: dict[str | None, Engine] = {}
        self._retiring: deque[Engine] = deque()
        self._loads: deque[tuple[str, str, str | None, Future[None]]] = deque()
        self._work_arrived = threading.Event()
        if only:
            self._add(None, only)

    @property
    def engines(self) -> list[Engine]:
        return list(self._engines.values())

    def find(self, name: str | None) -> Engine | None:
        return self._engines.get(None if self.is_fixed else name)

    def load(self, name: str, base: str, checkpoint: str | None) -> Future[None]:
        loaded: Future[None] = Future()
        self._loads.append((name, base, checkpoint, loaded))
        self.wake()
        return loaded

    def unload(self, name: str) -> None:
        """Requests in progress are still answered."""
        if engine := self._engines.get(name):
            self._retiring.append(engine)
            del self._engines[name]
            self.wake()

    def wake(self) -> None:
        self._work_arrived.set()

    def run_forever(self) -> NoReturn:
        while True:
            self._work_arrived.wait()
            self._work_arrived.clear()
            while self._take_turns():
                pass

    def _take_turns(self) -> bool:
        while self._retiring:
            self._retiring.popleft().finish()
        while self._loads:
            self._load(*self._loads.popleft())
        busy = [engine for engine in self.engines if engine.busy]
        for engine in busy:
            engine.take_turn()
        return bool(busy)

    def _load(self, name: str, base: str, checkpoint: str | None, loaded: Future[None]) -> None:
        if not loaded.set_running_or_notify_cancel():
            return
        try:
            if name in self._engines:
                raise StartupError(f"The version '{name}' is loaded already; give each version a new name.")
            self._add(name, replace(find_version(base, checkpoint), name=name))
            loaded.set_result(None)
        except StartupError as error:
            loaded.set_exception(error)
        except Exception as error:
            advice = "check that its files are complete and that it fits in memory"
            loaded.set_exception(StartupError(f"Cannot load '{checkpoint or base}' ({first_line(error)}); {advice}."))

    def _add(self, name: str | None, source: ModelSource) -> None:
        if not find_spec("torch"):
            from agent0_models.numpy_llama.batch import NumpyBatch
            from agent0_models.numpy_llama.loading import load_llama

            model = load_llama(source)
            self._engines[name] = Engine(model, NumpyBatch(model.network), *self._limits)
            return
        from agent0_models.model.loading import load_model, load_version
        from agent0_models.model.size import choose_threads
        from agent0_models.sampling.torch_batch import TorchBatch

        model = load_model(source) if self.is_fixed else load_version(source, [each.model for each in self.engines])
        self._engines[name] = Engine(model, TorchBatch(model.network), *self._limits)
        choose_threads(tiny=all(engine.model.is_tiny for engine in self.engines))
