"""Which Neo4j a knowledge base uses, opened at first need."""

import contextlib
from collections.abc import Callable
from pathlib import Path

import neo4j

from pathkb_cypher import ownership
from pathkb_cypher.connection import Address, open_driver
from pathkb_cypher.database import Database
from pathkb_cypher.errors import Halted
from pathkb_cypher.local.server import LocalServer
from pathkb_cypher.progress import log
from pathkb_cypher.schema import Schema


class Session:
    def __init__(
        self,
        server: neo4j.Driver | Address | Callable[[], LocalServer],
        database: str | None,
        schema: Schema,
        yes: bool,
    ) -> None:
        self._server, self._database, self.schema, self._yes = server, database, schema, yes
        self._opened = contextlib.ExitStack()
        self._db: Database | None = None
        self._local: LocalServer | None = None

    def close(self) -> None:
        self._db = self._local = None
        self._opened.close()

    @property
    def db(self) -> Database:
        self._db = self._db or self._connect()
        return self._db

    def use_schema(self, schema: Schema) -> None:
        self.schema = self.db.schema = schema

    def graph(self) -> Database:
        """For reading the schema's graph."""
        ownership.check_graph(self.db)
        return self.db

    def writable_graph(self) -> Database:
        ownership.set_up(self.graph(), self._yes or bool(self._local))
        return self.announced()

    def announced(self) -> Database:
        log.info("Writing to %s.", self.db)
        return self.db

    def import_offline(self, write_csv: Callable[[Path], None], scratch: Path) -> bool:
        """Fill the local database with Neo4j's importer, if it is empty and no one else uses it."""

        def is_empty() -> bool:
            # Every constraint of Community has an index.
            return not (self.db.read("other_nodes")[0] or self.db.read("other_indexes")[0])

        if not self._local or self.schema.mapped or not is_empty():
            return False
        (scratch / "csv").mkdir()
        write_csv(scratch / "csv")
        try:
            imported = self._local.import_offline(scratch / "csv", is_empty)
        except BaseException:
            self.close()  # the server is down; its next start clears up
            raise
        self._db = self._connect()  # a restart has ended the old connections
        return imported

    def _connect(self) -> Database:
        if isinstance(self._server, neo4j.Driver):
            return Database(self._server, self._database, self.schema)
        if isinstance(self._server, Address):
            address = self._server
            driver = self._opened.enter_context(open_driver(address))
            name = self._database or address.database
            return Database(driver, name, self.schema, f"Neo4j at {address.uri}")
        if not self._local:
            local = self._server()
            self._opened.enter_context(local.use())
            self._local = local
        try:
            return self._connect_local(self._local)
        except Halted:
            self._local.restart()
            return self._connect_local(self._local)

    def _connect_local(self, local: LocalServer) -> Database:
        driver = self._opened.enter_context(open_driver(local.address()))
        where = f"the local Neo4j in {local.process.home.parent}"
        db = Database(driver, "neo4j", self.schema, where, is_local=True)
        if not self.schema.mapped:  # whatever is in the local server is ours
            with local.turn():  # or two first commands would race to create the same indexes
                ownership.set_up(db, agreed=True)
        return db
