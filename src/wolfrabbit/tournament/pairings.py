"""Writes each pairing in each arena as an ordinary game file that `wolfrabbit simulate` can play."""

import json
import re
from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import cache, partial
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import shapely
import yaml

from wolfrabbit.outputs import write_file
from wolfrabbit.paths import expand_home
from wolfrabbit.recording.attachments import ARITHMETIC
from wolfrabbit.runtime.setup import Camera
from wolfrabbit.strategies.naming import BUILT_IN, home_of, script_of
from wolfrabbit.tournament.digests import digest, release_hash, used_files_hash
from wolfrabbit.tournament.entries import STOCK, Entrant, Entrants
from wolfrabbit.vision.model import fingerprint
from wolfrabbit.world.bases import located
from wolfrabbit.world.game import Game
from wolfrabbit.world.gamefile import ROLES, robot_sections
from wolfrabbit.world.overrides import with_paths_changed


class MatchSettings(NamedTuple):
    camera: Camera
    duration: float | None  # seconds in a round
    time_limit: float  # seconds that an entry may compute for in one round
    trusted: bool = False  # submissions are not confined
    salt: str | None = None  # for the arenas that have none of their own


class Pairing(NamedTuple):
    """One wolf against one rabbit in one arena, or one stage that is marked in the arena's own game."""

    arena: str
    wolf: str
    rabbit: str
    game: Path
    camera: Camera
    digest: str  # a hash of all that affects the results; old results are reused only if it is unchanged
    stage: str = ""
    entry: str = ""  # the name of the stage's entry
    roles: tuple[str, ...] = ()  # whose robots run that
    release: str = ""  # the hash of wolfrabbit's code, which a worker's must equal


def write_pairings(
    arenas: Mapping[str, Game], entrants: Entrants, settings: MatchSettings, folder: Path
) -> list[Pairing]:
    pairings, code_digest = [], cache(partial(_code_digest, settings.trusted))
    for arena, game in arenas.items():
        base, setting = _arena_content(game, settings)
        for entries in line_ups(entrants):
            content, first = _with_entries(base, entries, settings.trusted), entries[0]
            camera = camera_for(first, settings.camera)
            key = digest(json.dumps(content), setting, camera, *first.roles, *map(code_digest, entries))
            names = [first.part, first.name] if first.roles else [entry.name for entry in entries]
            words = (re.sub(r"[^A-Za-z0-9]+", "_", name)[:30] for name in (arena, *names))
            path = folder.absolute() / f"{'-'.join(words)}-{key[:10]}.yml"
            write_file(path, yaml.safe_dump(content, default_flow_style=None, sort_keys=False))
            pairing = Pairing(arena, "", "", path, camera, key, release=release_hash())
            pairings.append(
                pairing._replace(stage=first.part, entry=first.name, roles=first.roles)
                if first.roles
                else pairing._replace(wolf=first.name, rabbit=entries[1].name)
            )
    return pairings


def line_ups(entrants: Entrants) -> Iterator[tuple[Entrant, ...]]:
    """Every wolf with every rabbit, and then each stage by itself, with the stock one before it."""
    yield from product(entrants.for_part("wolf"), entrants.for_part("rabbit"))
    stages = [entry for entry in entrants.entries if entry.roles]
    stock = {entry.part: Entrant(entry.part, STOCK, "", roles=entry.roles) for entry in stages}
    yield from ((entry,) for entry in (*stock.values(), *stages))


def camera_for(entry: Entrant, asked: Camera) -> Camera:
    """A detector needs pictures, and the quick setting leaves out the stages that are marked."""
    return "yolo" if entry.part == "detector" else "ideal" if entry.roles and asked == "quick" else asked


def _with_entries(base: dict[str, Any], entries: tuple[Entrant, ...], trusted: bool) -> dict[str, Any]:
    """A whole team plays one entry."""
    content = deepcopy(base)
    for (role, section), entry in product(robot_sections(content).values(), entries):
        if entry.part == role:
            key, section["strategy"] = "strategy", entry.code
        elif role in entry.roles:
            key, stages = entry.part, section.get("stages", {}) | {entry.part: entry.code}
            section["stages"] = {stage: code for stage, code in stages.items() if code}
        else:
            continue
        roots = {code: root for code, root in section.pop("submissions", {}).items() if code != key}
        if entry.submission:
            roots[key], section["trusted"] = str(entry.submission.root), trusted
        if roots:
            section["submissions"] = roots
    return content


def _arena_content(game: Game, settings: MatchSettings) -> tuple[dict[str, Any], str]:
    """The content of the game file, with paths that work from any folder, and a hash of all that it names."""
    content = game.file.model_dump(mode="json", exclude_unset=True, exclude={"ros"})
    for name, (_, section) in robot_sections(content).items():
        section |= {"layers": list(game.robots[name].layers), "strategy": game.robots[name].strategy}
        if confinements := game.robots[name].confinements:
            section["submissions"] = {code: str(each.readable[0]) for code, each in confinements.items()}
        if "base" in section:
            section["base"] = located(section["base"], game.path.parent)
    named: list[Path] = []

    def full(_: str, path: str) -> str:
        named.append(game.path.parent / expand_home(path))
        return str(named[-1])

    timing = {
        "round_duration": settings.duration or game.rules.round_duration,
        "thinking_time": settings.time_limit,
    }
    content = with_paths_changed(content, full) | {"rules": content.get("rules", {}) | timing}
    if salt := game.file.salt or settings.salt:
        content["salt"] = salt
    return content, digest(
        release_hash(),
        *map(version, ARITHMETIC),
        fingerprint(game.model),
        *shapely.to_wkb([game.arena.floor.shape, game.arena.solid, game.world.solid]),
        *(robot.base.model_dump_json() for robot in game.robots.values()),
        *map(used_files_hash, named),
    )


def _code_digest(trusted: bool, entry: Entrant) -> str:
    """Returns a hash of a submission, and of what it uses outside. The release's hash covers built-in code."""
    if script := script_of(entry.code)[0]:
        contents = entry.submission.contents if entry.submission else ""
        return contents + (used_files_hash(script) if trusted or not contents else "")
    if entry.part not in ROLES or entry.code in BUILT_IN[entry.part]:
        return ""
    package = home_of(entry.part, entry.code)  # of an entry point
    while (package.parent / "__init__.py").exists():
        package = package.parent
    return used_files_hash(package)
