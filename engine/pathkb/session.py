"""Which Neo4j a knowledge base uses, opened at first need."""

import contextlib
from functools import cached_property
from pathlib import Path

import neo4j

from pathkb.workspace import Workspace
from pathkb_cypher import ownership
from pathkb_cypher.connection import configured_address, open_driver
from pathkb_cypher.database import Database
from pathkb_cypher.local.server import LocalServer
from pathkb_cypher.progress import log


class Session:
    def __init__(
        self,
        workspace: Workspace,
        driver: neo4j.Driver | None,
        database: str | None,
        env_file: Path | None,
        yes: bool,
    ) -> None:
        self._workspace, self._driver, self._database, self._yes = workspace, driver, database, yes
        self._address = None if driver else configured_address(env_file)
        self._opened = contextlib.ExitStack()

    def close(self) -> None:
        self.__dict__.pop("db", None)
        self._opened.close()

    @cached_property
    def db(self) -> Database:
        if self._driver:
            return Database(self._driver, self._database)
        if self._address:
            driver = self._opened.enter_context(open_driver(self._address))
            name = self._database or self._address.database
            return Database(driver, name, f"Neo4j at {self._address.uri}")
        self._workspace.create()
        address = self._opened.enter_context(LocalServer(self._workspace.server).use())
        driver = self._opened.enter_context(open_driver(address))
        db = Database(driver, address.database, f"the local Neo4j in {self._workspace.root}")
        ownership.set_up(db, agreed=True)
        return db

    def graph(self) -> Database:
        """For reading pathkb's graph."""
        ownership.refuse_foreign_graph(self.db)
        return self.db

    def writable_graph(self) -> Database:
        ownership.set_up(self.graph(), self._yes)
        return self.announced()

    def announced(self) -> Database:
        log.info("Writing to %s.", self.db)
        return self.db
