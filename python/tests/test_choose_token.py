"""The sampled distribution, measured on an even grid of draws."""

import pytest
import torch
from service import Json

from agent0_models.sampling.choose_token import choose_token
from agent0_models.sampling.settings import SamplingSettings

DRAWS = [(index + 0.5) / 1000 for index in range(1000)]


@pytest.mark.parametrize(
    ("settings", "weights"),
    [
        ({}, [1, 4, 2, 3]),
        ({"temperature": 0}, [0, 1, 0, 0]),
        ({"temperature": 0.5}, [1, 16, 4, 9]),
        ({"top_k": 2}, [0, 4, 0, 3]),
        ({"top_k": 99}, [1, 4, 2, 3]),
        ({"top_p": 0.75}, [0, 4, 2, 3]),
        ({"top_p": 0.75, "top_k": 3}, [0, 4, 0, 3]),
    ],
)
def test_distribution(settings: Json, weights: list[int]) -> None:
    logits = torch.tensor([0.1, 0.4, 0.2, 0.3]).log()
    chosen = [choose_token(logits, SamplingSettings(1, **settings), draw) for draw in DRAWS]
    shares = [chosen.count(token) / len(DRAWS) for token in range(4)]
    assert shares == pytest.approx([weight / sum(weights) for weight in weights], abs=0.002)


def test_a_wide_nucleus_is_not_cut_short() -> None:
    logits = -torch.arange(1000) * 1e-6
    assert choose_token(logits, SamplingSettings(1, top_p=0.9), draw=0.99999) == 899
