"""Marks submitted stages against the truth, and ranks them."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from wolfrabbit.scoring.marks import MARKS
from wolfrabbit.scoring.scorer import Scorer
from wolfrabbit.sim.simulate import Simulation
from wolfrabbit.world.game import Game


class Headline(NamedTuple):
    """The mark that a part is ranked by."""

    key: str
    title: str
    form: str
    sign: int  # 1 if more is better, and -1 if less is


HEADLINES = {
    "wolf": Headline("capture_rate", "capture rate", "{:.0%}", 1),
    "rabbit": Headline("carrots", "carrots a round", "{:.2f}", 1),
    "tracker": Headline("track_rmse", "track error", "{:.3f} m", -1),
    "localizer": Headline("pose_rmse", "pose error", "{:.3f} m", -1),
    "navigator": Headline("progress", "progress", "{:.3f} m/s", 1),
    "detector": Headline("f1", "F1 score", "{:.3f}", 1),
}


def mark_keys(stage: str) -> list[str]:
    """Returns the keys of a stage's marks. The first is the one that it is ranked by."""
    return [
        *dict.fromkeys([HEADLINES[stage].key, *(key for key, mark in MARKS.items() if mark.stage == stage)])
    ]


class StageGrader:
    """Marks the robots of those roles in one round."""

    def __init__(self, game: Game, simulation: Simulation, roles: Sequence[str]) -> None:
        robots = [robot.name for role in roles for robot in game.team(role)]
        self._scorer = Scorer(game, robots) if robots else None
        if self._scorer:
            self._scorer.follow(simulation)

    def marks(self, duration: float) -> dict[str, float]:
        """The mean of the robots' marks. One that had nothing to judge is left out."""
        robots = [*self._scorer.marks().values()] if self._scorer else []
        for marks in robots:
            precision, recall = marks["precision"] or 0.0, marks["recall"]
            marks["f1"] = None if recall is None else 2 * precision * recall / (precision + recall or 1.0)
            # Unlike the path's efficiency, this gains nothing from standing still.
            marks["progress"] = (marks["path_shortest"] or 0.0) / duration if duration else None
        means = mean_marks(robots, [*MARKS, "f1", "progress"])
        return {key: value for key, value in means.items() if value is not None}


def mean_marks(each: Sequence[Mapping[str, float | None]], keys: Sequence[str]) -> dict[str, float | None]:
    given = {key: [value for marks in each if (value := marks.get(key)) is not None] for key in keys}
    means = {key: fmean(values) if values else math.nan for key, values in given.items()}
    return {key: round(mean, 4) if math.isfinite(mean) else None for key, mean in means.items()}
