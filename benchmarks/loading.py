"""Loading synthetic facts by the offline importer, in batches, and by a plain UNWIND … MERGE loop.

The first two are the whole `pathkb load` command, on a server that is already up.
"""

import argparse
import time
from itertools import islice

from harness import fresh_workspace, pathkb
from pathkb_cypher.connection import open_driver
from pathkb_cypher.local.server import LocalServer
from synthetic import write_facts

PLAIN = """UNWIND $rows AS row
MERGE (head:Entity {id: row[0]}) MERGE (tail:Entity {id: row[2]})
MERGE (head)-[:$(row[1])]->(tail)"""


def plain(address, file):
    started = time.monotonic()
    with open_driver(address) as driver, file.open() as lines:
        driver.execute_query("CREATE CONSTRAINT FOR (n:Entity) REQUIRE n.id IS UNIQUE")
        while rows := [line[:-1].split("\t") for line in islice(lines, 10_000)]:
            driver.execute_query(PLAIN, rows=rows)
    return f"{time.monotonic() - started:.0f} s"


def measure(method, count):
    with fresh_workspace() as workspace:
        file, server = workspace / "facts.tsv", LocalServer(workspace / "neo4j")
        write_facts(file, count)
        try:
            server.start()
            if method == "plain":
                return plain(server.address(), file)
            if method == "batches":  # a database that holds anything is never replaced
                pathkb("query", "--write", "CREATE (:Something)")
            summary, cost = pathkb("load", file)
            assert summary["method"] == method
            return cost
        finally:
            server.stop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("facts", type=int, nargs="+")
    parser.add_argument("--method", action="append", choices=["importer", "batches", "plain"])
    arguments = parser.parse_args()
    for count in arguments.facts:
        for method in arguments.method or ["importer", "batches", "plain"]:
            print(f"{count:,} facts, {method}: {measure(method, count)}", flush=True)
