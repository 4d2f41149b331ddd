"""What the default model's parts share in training."""

import contextlib
from collections.abc import Iterator

import torch


def pace(step: int, steps: int) -> float:
    """A factor for the learning rate: constant, then falling to zero over the second half."""
    return min(1, 2 - 2 * step / steps)


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    """For initial weights. The caller's own random state is left as it was."""
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        yield
