"""Decides who plays in a tournament, and whether their code is confined."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from wolfrabbit.confinement import installation
from wolfrabbit.confinement.supervisor import why_unavailable
from wolfrabbit.errors import BadInput
from wolfrabbit.paths import expand_home
from wolfrabbit.strategies.naming import BUILT_IN
from wolfrabbit.tournament.entries import Entrants, is_class
from wolfrabbit.tournament.journal import UNPACKED
from wolfrabbit.tournament.match import failure_to_load
from wolfrabbit.world.game import Game

Sides = Mapping[str, Sequence[str] | None]  # for each role, its only entries, if the user has chosen them


def admit(
    entries: Sequence[str], only: Sides, arenas: Mapping[str, Game], out: Path, trusted: bool, jobs: int
) -> tuple[Entrants, bool]:
    """Returns the entrants that load, and whether they run with the user's rights."""
    entrants = Entrants(out / UNPACKED, ignored=[out, *(game.path for game in arenas.values())])
    everyone = [*entries, *(given for chosen in only.values() for given in chosen or ())]
    # Classes come first, so that a file of theirs stays theirs if it is named too.
    for given in filter(is_class, everyone):
        entrants.read_class(expand_home(given))
    _add(entrants, entries, only, arenas)
    if entrants.classes and not trusted:
        _require_privacy(entrants, out)
    trusted = trusted or bool(entrants.submissions and why_unavailable())
    entrants.drop_unloadable(partial(failure_to_load, next(iter(arenas.values())), trusted), jobs)
    for role in (role for role in only if not entrants.for_part(role)):
        if not any(role in entry.roles for entry in entrants.entries):
            raise BadInput(
                " ".join([f"--{role}: has no {role} that can play. Add one.", *entrants.refused[:1]])
            )
        entrants.add("classic", [role])  # that side has only stages
    return entrants, trusted


def _add(entrants: Entrants, entries: Sequence[str], only: Sides, arenas: Mapping[str, Game]) -> None:
    for role, chosen in only.items():
        named = [each.strategy for game in arenas.values() for each in game.team(role)]
        for given in chosen or (["classic"] if entries else [*BUILT_IN[role], *named]):
            entrants.add(given, [role])
    open_roles = [role for role, chosen in only.items() if not chosen]
    if entries and not open_roles:
        raise BadInput(f"{entries[0]}: --wolf and --rabbit name all who play. Put one of them before it.")
    for given in entries:
        entrants.add(given, open_roles)


def _require_privacy(entrants: Entrants, out: Path) -> None:
    """Raises BadInput unless the submissions can be kept from each other, and from the results."""
    if reason := why_unavailable():
        cure = "Add --trusted to run them with your rights, best in a container or a virtual machine"
        raise BadInput(f"{min(entrants.classes)}: submissions cannot be confined here: {reason}. {cure}.")
    roots = [each.root for each in entrants.submissions if each.scripts]
    for path, readable in ((out, roots), *((folder, []) for folder in entrants.classes)):
        if folder := installation.exposing(path, readable):
            raise BadInput(f"{path}: is in {folder}, which a submission can read. Use another folder.")
