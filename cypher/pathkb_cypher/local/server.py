"""One server for all the commands of a workspace: the first starts it, the last stops it."""

import contextlib
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from pathkb_cypher.connection import Address
from pathkb_cypher.local.process import ServerProcess


class LocalServer:
    """Each user holds a lock file. The system frees it however the user ends, a kill included."""

    def __init__(self, home: Path) -> None:
        self.process = ServerProcess(home)
        self._users = self.process.home / "users"
        self._kept = self.process.home / "kept"

    @contextlib.contextmanager
    def use(self) -> Iterator[Address]:
        lease = FileLock(self._users / uuid.uuid4().hex, thread_local=False)
        try:
            with self.turn():
                lease.acquire()
                if not self.process.find():
                    self._kept.unlink(missing_ok=True)  # it spoke of a server that has died
                self.process.ensure_running()
            yield self.address()
        finally:
            lease.release()
            self._stop_if_idle()

    def start(self) -> None:
        """Keep the server up until `stop`."""
        with self.use():
            self._kept.touch()

    def stop(self) -> None:
        """Stop now or, if commands are using the server, when the last of them ends."""
        if self.process.home.exists():
            self._kept.unlink(missing_ok=True)
            self._stop_if_idle()

    def restart(self) -> None:
        """For a user of a server that has halted, and so serves no other."""
        with self.turn():
            self.process.stop(patience=0)  # it could save nothing, and may never end by itself
            self.process.ensure_running()

    def import_offline(self, csv: Path, is_empty: Callable[[], bool]) -> bool:
        """For a user of the server: restart it on imported data, unless another could notice."""
        with self.turn():
            if sum(map(_is_held, self._users.iterdir())) > 1 or not is_empty():
                return False
            self.process.replace_database(csv)
            self.process.ensure_running()
            return True

    def address(self) -> Address:
        password = self.process.password_file.read_text()
        return Address(f"bolt://127.0.0.1:{self.process.port}", "neo4j", password, "neo4j")

    def status(self) -> dict[str, object]:
        process = self.process.find()
        if process is None or not self.process.password_file.exists():
            return {"running": False}
        address = self.address()
        return {
            "running": True,
            "uri": address.uri,
            "username": address.username,
            "password_file": str(self.process.password_file),
            "pid": process.pid,
            "kept": self._kept.exists(),
        }

    def turn(self) -> FileLock:
        self.process.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._users.mkdir(exist_ok=True)
        (self.process.home / ".gitignore").write_text("*\n")  # the password lives here
        return FileLock(self.process.home / "lock")

    def _stop_if_idle(self) -> None:
        with self.turn():
            in_use = [_is_held(lease) for lease in self._users.iterdir()]
            if not any(in_use) and not self._kept.exists():
                self.process.stop()


def _is_held(lease: Path) -> bool:
    try:
        with FileLock(lease, blocking=False):
            pass
    except Timeout:
        return True
    lease.unlink(missing_ok=True)
    return False
