"""Where torch computes."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@contextmanager
def threads_up_to(most: int) -> Iterator[None]:
    """Torch's threads wait for each other after every operation, which on small ones is slow when a core is busy."""
    before = torch.get_num_threads()
    torch.set_num_threads(min(before, most))
    try:
        yield
    finally:
        torch.set_num_threads(before)
