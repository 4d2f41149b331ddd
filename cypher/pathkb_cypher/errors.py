"""The exceptions that pathkb raises on purpose."""


class PathkbError(Exception):
    """A failure that the user can mend. Its text names the cause and the remedy."""


class Halted(PathkbError):
    """Neo4j could not write, and answers nothing more until it is restarted."""


def check_format(what: str, found: object, newest: int) -> None:
    """Refuse something stored whose format version this release does not know."""
    if found not in range(1, newest + 1):
        raise PathkbError(
            f"{what} has format version {found}, and this pathkb reads up to version {newest}. "
            "Upgrade pathkb."
        )
