import threading
from concurrent.futures import CancelledError

import pytest

from pathkb.parallel import map_shards, stop_if_abandoned


def test_long_work_ends_when_its_caller_fails():
    started, ended = threading.Event(), threading.Event()

    def work(_):
        started.set()
        try:
            while True:
                stop_if_abandoned()
        except CancelledError:
            ended.set()

    def shards():
        yield 1
        started.wait()
        raise KeyError

    with pytest.raises(KeyError):
        list(map_shards(work, shards()))
    assert ended.wait(60)
