"""Named queries on one database: the one place for sessions, transactions and retries."""

import asyncio
import contextlib
import copy
import threading
from collections.abc import Callable, Hashable, Iterator
from typing import Any

import neo4j

from pathkb_cypher.connection import check_version, plain_errors
from pathkb_cypher.errors import PathkbError
from pathkb_cypher.schema import Label, Schema
from pathkb_cypher.templates import query_text

METADATA = {"app": "pathkb"}  # shown by SHOW TRANSACTIONS


class Database:
    def __init__(
        self,
        driver: neo4j.Driver,
        name: str | None,
        schema: Schema,
        where: str | None = None,
        is_local: bool = False,
    ) -> None:
        """`where` names the server in messages. A `name` of None is the user's home database."""
        self.driver, self.name, self.where = driver, name, where or "the driver's server"
        self.schema, self.is_local = schema, is_local
        self._held = threading.local()  # its `lock`, while a thread is the sole writer
        with self.session(neo4j.READ_ACCESS) as session:
            summary = session.run("RETURN 1").consume()
        self.where = where or f"Neo4j at {summary.server.address}"
        check_version(summary.server.agent, self.where)
        self.name = summary.database

    def __str__(self) -> str:
        return f"database '{self.name}' of {self.where}"

    def only(self, label: Label) -> "Database":
        """For the queries that are about one label."""
        narrowed = copy.copy(self)
        narrowed.schema = Schema((label,), mapped=True)
        return narrowed

    @contextlib.contextmanager
    def session(self, access: str) -> Iterator[neo4j.Session]:
        # The shared bookmarks let a read on a cluster see the writes before it.
        with (
            plain_errors(self.where),
            self.driver.session(
                database=self.name,
                default_access_mode=access,
                bookmark_manager=self.driver.execute_query_bookmark_manager,
                notifications_min_severity="OFF",
            ) as session,
        ):
            try:
                yield session
            except KeyboardInterrupt:
                # Closing would wait for the running query. A cancelled session drops it.
                session.__exit__(asyncio.CancelledError, None, None)  # type: ignore[no-untyped-call]
                raise

    def stream(
        self, query: str, variant: Hashable = None, /, **parameters: Any
    ) -> Iterator[neo4j.Record]:
        """The rows of a reading query, as they arrive."""
        with self.session(neo4j.READ_ACCESS) as session:
            text = query_text(query, self.schema, variant)
            yield from session.run(neo4j.Query(text, METADATA), parameters)

    def read(self, query: str, variant: Hashable = None, /, **parameters: Any) -> neo4j.Record:
        """The row of a query that gives exactly one."""
        (row,) = self.stream(query, variant, **parameters)
        return row

    def last_transaction(self) -> frozenset[str]:
        """It changes with every write to the database."""
        with self.session(neo4j.READ_ACCESS) as session:
            session.run("RETURN 1").consume()
            return session.last_bookmarks().raw_values

    def write(
        self,
        query: str,
        check: Callable[[neo4j.Record], None] | None = None,
        variant: Hashable = None,
        /,
        **parameters: Any,
    ) -> neo4j.SummaryCounters:
        """One transaction, which the driver may repeat: every writing query is idempotent.

        `check` sees each row before the commit, and rolls back by raising.
        """

        @neo4j.unit_of_work(metadata=METADATA)
        def work(transaction: neo4j.ManagedTransaction) -> neo4j.SummaryCounters:
            self._check_lock()
            result = transaction.run(query_text(query, self.schema, variant), parameters)
            if check:
                for row in result:
                    check(row)
            return result.consume().counters

        self._check_lock()  # at once: the driver would wait for a server that is gone
        with self.session(neo4j.WRITE_ACCESS) as session:
            return session.execute_write(work)

    @contextlib.contextmanager
    def sole_writer(self) -> Iterator[None]:
        """Wait for other pathkb writers, on any machine, and keep them out.

        The lock is an open transaction, so the server frees it when its holder dies.
        """
        with self.session(neo4j.WRITE_ACCESS) as session:
            lock = session.begin_transaction(METADATA, timeout=0)
            lock.run(query_text("lock", self.schema)).consume()
            self._held.lock = lock
            try:
                yield  # the session rolls the lock back as it closes
            finally:
                del self._held.lock

    def _check_lock(self) -> None:
        """The driver would carry on after a restart of the server, which has freed the lock."""
        if lock := getattr(self._held, "lock", None):
            try:
                lock.run("RETURN 1").consume()
            except (neo4j.exceptions.Neo4jError, neo4j.exceptions.DriverError) as error:
                raise PathkbError(
                    f"The connection to {self.where} broke while writing. Repeat the command."
                ) from error


def check_types(row: neo4j.Record) -> None:
    """For a query that creates facts."""
    if row["mistyped"]:  # neo4j/neo4j#13597
        raise PathkbError(
            "This Neo4j release gives new relationships the wrong type, so they were not kept. "
            "Upgrade it to its latest patch."
        )
