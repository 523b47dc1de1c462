"""What the tests of names and owners share."""

from harness import Daemon

TOKEN_FILE = "ann team-a\nann-2\tteam-a\nbob bob\nbare\nroot operator admin\n"


class TokenView(Daemon):
    """A daemon as one token sees it, across restarts."""

    def __init__(self, daemon, token):
        self.daemon, self.headers = daemon, {"Authorization": f"Bearer {token}"}

    def __getattr__(self, name):
        return getattr(self.daemon, name)


def diagonal(*values):
    entries = "".join(f"{row} {row} {value}\n" for row, value in enumerate(values, 1))
    return f"%%MatrixMarket matrix coordinate real general\n{len(values)} {len(values)} {len(values)}\n{entries}"


def sum_of_square(daemon, operand):
    return daemon.post("/multiply", {"a": operand, "then": "reduce:plus"}).ok().json()["value"]


def listed(daemon, **query):
    """The names on all the pages."""
    names, page = [], {"next": ""}
    while "next" in page:
        page = daemon.get("/tensors", {"sort": "name", **query, "after": page["next"]}).ok().json()
        names += [tensor["name"] for tensor in page["tensors"]]
    return names
