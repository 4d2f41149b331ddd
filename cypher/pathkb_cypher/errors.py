"""The one exception that pathkb raises on purpose."""


class PathkbError(Exception):
    """A failure that the user can mend. Its text names the cause and the remedy."""


def check_format(what: str, found: object, supported: int) -> None:
    """Refuse something stored whose format version this release does not know."""
    if found != supported:
        raise PathkbError(
            f"{what} has format version {found}, and this pathkb reads version {supported}. "
            "Upgrade pathkb."
        )
