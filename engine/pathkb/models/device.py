"""Where Torch runs."""

import contextlib
from collections.abc import Iterator

import torch
from threadpoolctl import threadpool_limits

from pathkb_cypher.errors import PathkbError


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    gpus = ["cuda", *(f"cuda:{i}" for i in range(torch.cuda.device_count()))]
    available = ["cpu", *(gpus if torch.cuda.is_available() else [])]
    if name not in available:
        raise PathkbError(
            f"There is no device '{name}' here. Choose auto or {', '.join(available)}."
        )
    return torch.device(name)


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """The tensors are small, so other cores do better with other shards. And the order of each
    sum stays the same on any number of cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        torch.set_num_threads(threads)


@contextlib.contextmanager
def quick_products() -> Iterator[None]:
    """Matrix products in reduced precision, where the processor has it: about twice as fast."""
    precision = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("medium")
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(precision)
