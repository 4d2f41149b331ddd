"""How much memory the local server may take."""

import os
import re

import psutil

from pathkb_cypher.errors import PathkbError

SETTING = "PATHKB_NEO4J_MEMORY"
SHARE = 3 / 8  # of the machine's; the rest is for the snapshot, training and other programs
LEAST = 768  # megabytes


def heap_and_cache() -> tuple[int, int]:
    """In megabytes. Both are ceilings: a small graph takes little of either."""
    machine = psutil.virtual_memory().total // 2**20
    total = max(LEAST, int(machine * SHARE))
    if given := os.environ.get(SETTING):
        size = re.fullmatch(r"\s*(\d+\.?\d*)\s*([mg])i?b?\s*", given.lower())
        total = int(float(size[1]) * (1024 if size[2] == "g" else 1)) if size else 0
        if not LEAST <= total <= machine:
            raise PathkbError(
                f"{SETTING} is '{given}'. Give a size from {LEAST}m to this machine's "
                f"{machine}m, such as 4g."
            )
    heap = max(512, total // 3)
    return heap, total - heap
