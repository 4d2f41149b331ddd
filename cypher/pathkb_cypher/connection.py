"""Reaching a server: its address, the driver, and plain words for what goes wrong."""

import contextlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import neo4j
from dotenv import dotenv_values
from neo4j import exceptions

from pathkb_cypher.errors import Halted, PathkbError

OLDEST = (5, 26)
CONNECT_SECONDS = 5
HALTED = ("Could not append transaction", "The database has encountered a critical error")


@dataclass(frozen=True)
class Address:
    uri: str
    username: str
    password: str | None = field(repr=False)
    database: str | None


def configured_address(env_file: Path | None) -> Address | None:
    """The user's own server, from the file if one is given, else from the environment."""
    settings: dict[str, str | None] = dict(os.environ)
    if env_file:
        with env_file.open(encoding="utf-8-sig") as stream:
            settings = dotenv_values(stream=stream, interpolate=False)
    uri = settings.get("NEO4J_URI")
    if not uri:
        if env_file:
            raise PathkbError(f"{env_file} sets no NEO4J_URI. Add a line NEO4J_URI=neo4j://HOST.")
        return None
    if "@" in uri:
        raise PathkbError("NEO4J_URI holds credentials. Use NEO4J_USERNAME and NEO4J_PASSWORD.")
    if not re.fullmatch(
        r"(bolt|neo4j)(\+ssc|\+s)?://(\[[\w:]+\]|[\w.-]+)(:\d{1,5})?/?(\?.+)?", uri
    ):
        raise PathkbError(
            f"NEO4J_URI is {uri}, which is no Neo4j address. Write neo4j://HOST:7687."
        )
    username = settings.get("NEO4J_USERNAME") or "neo4j"
    database = settings.get("NEO4J_DATABASE") or None
    return Address(uri, username, settings.get("NEO4J_PASSWORD"), database)


def open_driver(address: Address) -> neo4j.Driver:
    with plain_errors(address.uri):
        return neo4j.GraphDatabase.driver(
            address.uri,
            auth=(address.username, address.password) if address.password else None,
            connection_timeout=CONNECT_SECONDS,
            connection_acquisition_timeout=CONNECT_SECONDS,
            max_transaction_retry_time=10,
            telemetry_disabled=True,
        )


def check_version(agent: str, where: str) -> None:
    """`agent` is the server's own word, such as Neo4j/5.26.30 or Neo4j/2025.06-aura."""
    version = tuple(int(part) for part in re.findall(r"\d+", agent.partition("/")[2])[:2])
    if version < OLDEST:
        raise PathkbError(
            f"pathkb needs Neo4j {OLDEST[0]}.{OLDEST[1]} or later, and {where} is {agent}. "
            "Upgrade it, or unset NEO4J_URI to use the local server."
        )


@contextlib.contextmanager
def plain_errors(where: str) -> Iterator[None]:
    """Turn the driver's exceptions into ours."""
    try:
        yield
    except exceptions.AuthError as error:
        raise PathkbError(
            f"Wrong user name or password for {where}. Check NEO4J_USERNAME and NEO4J_PASSWORD."
        ) from error
    except exceptions.Neo4jError as error:
        cause = (error.message or str(error)).splitlines()[0]
        if cause.startswith(HALTED):
            raise Halted(
                f"Writing failed in {where}, which has halted. Make room on its disk, restart it "
                "if it is your own, and repeat the command."
            ) from error
        if error.code == "Neo.ClientError.Database.DatabaseNotFound":
            cause += " Check NEO4J_DATABASE."
        raise PathkbError(f"Neo4j answered: {cause}") from error
    except exceptions.DriverError as error:
        raise PathkbError(
            f"Cannot reach {where}. Check that it is running, and that this is its Bolt port.\n"
            f"({str(error).splitlines()[0].rstrip(':')})"
        ) from error
