"""Neo4j's jars: downloaded into the user's cache, and checked against pinned hashes at each use."""

import logging
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pooch
from jgo.constants import MAVEN_CENTRAL_URL

from pathkb_cypher.errors import PathkbError
from pathkb_cypher.progress import log, track

PINNED = Path(__file__).with_name("jars.txt")


def verified_jars(pinned: Path = PINNED) -> list[str]:
    """The paths of the pinned jars. One that is absent, cut off or altered is fetched again."""
    cache = Path(os.environ.get("PATHKB_CACHE") or pooch.os_cache("pathkb")).resolve() / "jars"
    mirror = os.environ.get("PATHKB_MAVEN_URL") or MAVEN_CENTRAL_URL
    jars = pooch.create(cache, base_url=mirror.rstrip("/") + "/", retry_if_failed=1)
    jars.load_registry(pinned)
    pooch.get_logger().setLevel(logging.ERROR)
    if not all((cache / name).exists() for name in jars.registry):
        log.info("Downloading Neo4j Community (GPLv3, 123 MB) into %s.", cache)
    for name in jars.registry:  # pooch's own mkdir is not safe between threads
        (cache / name).parent.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(8) as pool:
        try:
            fetched = pool.map(jars.fetch, jars.registry)
            return list(track(fetched, "Fetching Neo4j", len(jars.registry)))
        except ValueError as error:
            raise PathkbError(
                "A downloaded Neo4j jar does not have its pinned SHA-256, so it was not run. "
                "Try again, or set PATHKB_MAVEN_URL to another Maven mirror."
            ) from error
        except OSError as error:  # its text is left out: a mirror's address may hold a password
            raise PathkbError(
                f"Neo4j could not be downloaded into {cache} ({type(error).__name__}). Check the "
                "network and the disk, or set PATHKB_MAVEN_URL to a Maven mirror."
            ) from None
