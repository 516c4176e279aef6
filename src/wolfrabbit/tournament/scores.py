"""Turns matches into rankings, with 95% confidence intervals."""

import math
import statistics
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeVar

from wolfrabbit.intervals import t_interval, wilson_interval
from wolfrabbit.tournament.journal import Match
from wolfrabbit.tournament.marking import HEADLINES, mark_keys, mean_marks
from wolfrabbit.tournament.pairings import Pairing
from wolfrabbit.tournament.runner import PlayedMatch
from wolfrabbit.world.game import OPPONENT

Row = dict[str, Any]
Key = TypeVar("Key", bound=Hashable)


def score(matches: Sequence[Match]) -> Row:
    """Summarise matches. A rabbit that forfeits loses that round's carrots. An undefined figure is None."""
    times = [match.duration for match in matches if match.outcome == "captured"]
    carrots = [0 if match.forfeit == "rabbit" else match.carrots for match in matches]
    rounds, captures = len(matches), len(times)
    row = {
        "rounds": rounds,
        "captures": captures,
        "capture_rate": _ratio(captures, rounds),
        **dict(
            zip(("capture_rate_low", "capture_rate_high"), wilson_interval(captures, rounds), strict=True)
        ),
        "carrots": _ratio(sum(carrots), rounds),
        **dict(zip(("carrots_low", "carrots_high"), t_interval(carrots), strict=True)),
        "time_to_capture": statistics.median(times) if times else None,
        "territory_time_per_capture": _ratio(sum(match.territory_time for match in matches), captures),
        "captures_per_carrot": _ratio(captures, sum(carrots)),
        "wolf_interventions": _ratio(sum(match.interventions["wolf"] for match in matches), rounds),
        "rabbit_interventions": _ratio(sum(match.interventions["rabbit"] for match in matches), rounds),
        "forfeits": sum(bool(match.forfeit) for match in matches),
        "stops": sum(match.outcome == "stopped" and not match.forfeit for match in matches),
        "contacts": sum(match.contacts for match in matches),
    }
    return {key: round(value, 4) if isinstance(value, float) else value for key, value in row.items()}


def grouped(played: Iterable[PlayedMatch], key: Callable[[Pairing], Key]) -> dict[Key, list[Match]]:
    groups = defaultdict(list)
    for pairing, match in played:
        groups[key(pairing)].append(match)
    return groups


def scores_by(played: Sequence[PlayedMatch], *keys: str) -> list[Row]:
    """Group the matches by these fields of their pairing, and return a row of scores for each group."""
    groups = grouped(played, lambda pairing: tuple(getattr(pairing, key) for key in keys))
    return [dict(zip(keys, names, strict=True)) | score(matches) for names, matches in groups.items()]


def ranking(played: Sequence[PlayedMatch], robot: str) -> list[Row]:
    """Rank wolves by capture rate, or rabbits by carrots. Rounds that the opponent forfeits are left out."""
    rows = [
        {"name": name} | score([match for match in matches if match.forfeit != OPPONENT[robot]])
        for name, matches in grouped(played, lambda pairing: getattr(pairing, robot)).items()
    ]
    return _ranked(robot, rows)


def stage_ranking(played: Sequence[PlayedMatch]) -> list[Row]:
    """Rank the entries for each stage. A mark is the mean of the rounds' marks."""
    stages = defaultdict(list)
    for (stage, name), matches in grouped(played, lambda pairing: (pairing.stage, pairing.entry)).items():
        counts = {"rounds": len(matches), "forfeits": sum(bool(match.forfeit) for match in matches)}
        marks = mean_marks([match.marks for match in matches], mark_keys(stage))
        stages[stage].append({"stage": stage, "name": name} | counts | marks)
    return [row for stage, rows in stages.items() for row in _ranked(stage, rows)]


def standing(part: str, row: Row) -> tuple[float, float]:
    """Returns a sort key, of which less is better. A stage's marks stop where it fails, so forfeits count first."""
    key, _, _, sign = HEADLINES[part]
    mark = math.inf if row[key] is None else -sign * row[key]
    return (mark, row["forfeits"]) if part in OPPONENT else (row["forfeits"], mark)


def ranks(standings: Sequence[Any]) -> list[int]:
    """Returns each one's rank. Equals share a rank, and the ranks after them are skipped: 1, 1, 3."""
    ordered = sorted(standings)
    return [bisect_left(ordered, each) + 1 for each in standings]


def _ranked(part: str, rows: Sequence[Row]) -> list[Row]:
    ranked = zip(ranks([standing(part, row) for row in rows]), rows, strict=True)
    return sorted(({"rank": rank} | row for rank, row in ranked), key=lambda row: row["rank"])


def _ratio(amount: float, count: float) -> float | None:
    return amount / count if count else None
