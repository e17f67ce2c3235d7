"""The processes that share a step. Each holds the whole model and takes a share of every minibatch."""

import os
from functools import cache

import torch
from accelerate import Accelerator
from torch import Tensor

from agent0_models.model.loading import choose_device


@cache
def accelerator() -> Accelerator:
    device, dtype = choose_device()
    if meeting_file := os.environ.get("AGENT0_TRAINER_MEETING_FILE"):
        # PyTorch's default meeting point is a port that is open to the network.
        torch.distributed.init_process_group(
            "nccl" if device == "cuda" else "gloo",
            init_method=f"file://{meeting_file}",
            rank=int(os.environ["RANK"]),
            world_size=int(os.environ["WORLD_SIZE"]),
        )
    return Accelerator(cpu=device == "cpu", mixed_precision="bf16" if dtype == torch.bfloat16 else "no")


def total(values: Tensor) -> Tensor:
    """The sum over processes."""
    if accelerator().num_processes == 1:
        return values
    summed: Tensor = accelerator().reduce(values, "sum")
    return summed
