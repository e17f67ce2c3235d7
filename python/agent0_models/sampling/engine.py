"""Schedules rows into one running batch."""

import logging
import threading
from collections import deque
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from agent0_models.model.loading import LoadedModel
from agent0_models.sampling.batch import Batch
from agent0_models.sampling.batch_cache import SPARE_COLUMNS
from agent0_models.sampling.row import Row
from agent0_models.sampling.settings import Completion, SamplingSettings

logger = logging.getLogger(__name__)

CPU_CACHE_BYTES = 2 << 30
# The rest is for activations, and for prompts that have been read and have yet to join the batch.
SHARE_OF_FREE_GPU_MEMORY = 0.4


@dataclass
class Counters:
    steps: int = 0
    generated_tokens: int = 0
    preemptions: int = 0


class Engine:
    def __init__(self, model: LoadedModel, max_rows: int, max_tokens: int | None) -> None:
        self.counters = Counters()
        self._model = model
        with torch.inference_mode():
            self._batch = Batch(model.network)
        self._max_rows = max_rows if self._batch.can_share else 1
        self._max_tokens = max_tokens or self._tokens_that_fit()
        self._waiting: deque[Row] = deque()
        self._admitted: list[Row] = []
        self._work_arrived = threading.Event()
        logger.info("A batch holds up to %d rows and %d tokens", self._max_rows, self._max_tokens)

    @property
    def running(self) -> int:
        return len(self._admitted)

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    def submit(self, prompt_ids: list[int], settings: SamplingSettings, samples: int) -> list[Future[Completion]]:
        """Safe from any thread. Cancelling a future drops its row before the next step."""
        rows = [Row(self._model, prompt_ids, settings, index) for index in range(samples)]
        self._waiting.extend(rows)
        self._work_arrived.set()
        return [row.result for row in rows]

    def _tokens_that_fit(self) -> int:
        if not self._batch.can_share:
            return self._model.context_length
        on_gpu = self._model.network.device.type == "cuda"
        budget = torch.cuda.mem_get_info()[0] * SHARE_OF_FREE_GPU_MEMORY if on_gpu else CPU_CACHE_BYTES
        return int(budget // self._batch.cache_bytes_per_token)

    @torch.inference_mode()
    def run_forever(self) -> None:
        while True:
            self._work_arrived.wait()
            self._work_arrived.clear()
            while self._waiting or self._admitted:
                try:
                    self._drop_done_rows()
                    self._preempt_overflow()
                    self._admit_waiting_rows()
                    self._step()
                except Exception as error:
                    # The cache may be half written, so its rows are lost; those still waiting are not.
                    logger.exception("A forward pass failed")
                    for row in self._admitted:
                        row.fail(error)
                    self._admitted.clear()
                    self._batch.clear()

    def _drop_done_rows(self) -> None:
        for row in [row for row in self._admitted if row.done]:
            self._evict(row)

    def _preempt_overflow(self) -> None:
        # The newest row waits at the head of the queue with its tokens, and they are read again when it returns.
        while not self._fits(self._admitted, SPARE_COLUMNS):
            row = self._admitted[-1]
            self._evict(row)
            self._waiting.appendleft(row)
            self.counters.preemptions += 1

    def _admit_waiting_rows(self) -> None:
        newcomers: list[Row] = []
        caches: list[Any] = []
        read_ids: list[int] = []
        # Counting attempts keeps a stream of one-token requests from starving the rows in the batch.
        for _ in range(self._max_rows):
            if (row := self._take_next_that_fits()) is None:
                break
            # The samples of one request share one reading of their prompt.
            if row.token_ids != read_ids:
                read_ids = list(row.token_ids)
                logits, cache = self._batch.prefill(read_ids)
            self._advance(row, logits)
            if row.done:
                self._admitted.remove(row)
            else:
                newcomers.append(row)
                caches.append(cache)
        if newcomers:
            self._batch.add(newcomers, caches)

    def _take_next_that_fits(self) -> Row | None:
        while self._waiting and self._waiting[0].done:
            self._waiting.popleft()
        # Twice the spare columns, so that a row is not preempted just after it joined.
        if not self._waiting or not self._fits([*self._admitted, self._waiting[0]], 2 * SPARE_COLUMNS):
            return None
        self._admitted.append(self._waiting.popleft())
        return self._admitted[-1]

    def _fits(self, rows: list[Row], growth: int) -> bool:
        """A lone row always fits, so that every prompt within the context is answered."""
        if len(rows) <= 1:
            return True
        width = max(len(row.token_ids) for row in rows) + growth
        return len(rows) <= self._max_rows and len(rows) * width <= self._max_tokens

    def _step(self) -> None:
        if self._batch.rows:
            all_logits = self._batch.step()
            self.counters.steps += 1
            for row, logits in zip(self._batch.rows, all_logits, strict=True):
                self._advance(row, logits)

    def _advance(self, row: Row, logits: Tensor) -> None:
        self.counters.generated_tokens += 1
        row.advance(logits)

    def _evict(self, row: Row) -> None:
        self._batch.remove(row)
        self._admitted.remove(row)
