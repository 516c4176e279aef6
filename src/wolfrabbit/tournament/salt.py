"""The secret that is mixed into the seeds of a class's rounds.

wolfrabbit's source is public, and a tournament's seeds are small numbers. Without a secret, a submission could
carry a table of where the carrots grow on each of them.
"""

import secrets
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from wolfrabbit.outputs import writing
from wolfrabbit.paths import state_folder
from wolfrabbit.tournament.digests import digest

NAME = "salt.txt"


def salt_for(out: Path, classes: Iterable[Path]) -> str:
    """Returns a tournament's salt, which is kept with it so that it resumes on any computer.

    A new one is a hash of the user's own secret and of the classes' paths. So the same command repeats its rounds,
    and the game files of one lab give away nothing of the next.
    """
    secret = secrets.token_hex(16)
    with suppress(OSError):  # then it is this tournament's alone
        state_folder().mkdir(parents=True, exist_ok=True)
        secret = _kept(state_folder() / NAME, secret)
    with writing(out / NAME):
        return _kept(out / NAME, digest(secret, *sorted(str(path.resolve()) for path in classes)))


def _kept(path: Path, new: str) -> str:
    """What the file holds. If that is nothing, `new` is put there, for this user's eyes only."""
    path.touch(0o600)
    if not (kept := path.read_text("ascii", "ignore").strip()):
        path.write_text(kept := new, "ascii")
    return kept
