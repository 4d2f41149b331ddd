"""The entry point: messages to stderr, errors in a line, and a clean end on any signal."""

import errno
import io
import logging
import os
import signal
import sys
import time

import typer

from pathkb.cli.commands import app
from pathkb.cli.text import printable
from pathkb_cypher.errors import PathkbError
from pathkb_cypher.progress import log

SECONDS_BETWEEN_LOGGED_PROGRESS = 10


class Messages(logging.Handler):
    """On a terminal, progress redraws one line. In a log it gets a line now and then."""

    def __init__(self) -> None:
        super().__init__()
        self._last = time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        text, progress = printable(record.getMessage(), lines=True), hasattr(record, "progress")
        if sys.stderr.isatty():
            sys.stderr.write(f"\x1b[K{text}" + ("\r" if progress else "\n"))
        elif not progress or time.monotonic() - self._last > SECONDS_BETWEEN_LOGGED_PROGRESS:
            self._last = time.monotonic()
            sys.stderr.write(text + "\n")
        sys.stderr.flush()


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for terminals that lack a script
    log.addHandler(Messages())
    log.setLevel(logging.INFO)
    logging.getLogger("neo4j").addHandler(logging.NullHandler())  # its retries are not our news
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), signal.default_int_handler)
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], "pathkb", standalone_mode=False))
    except typer.TyperException as error:
        log.error("Error: %s See `pathkb --help`.", error.format_message())
        sys.exit(2)
    except PathkbError as error:
        log.error("Error: %s", error)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        remedy = " Make room on the disk, and repeat the command." if full else ""
        log.error("Error: %s%s.%s", place, str(error.strerror or error).rstrip("."), remedy)
    sys.exit(1)
