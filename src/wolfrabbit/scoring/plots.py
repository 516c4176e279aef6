"""The marks as a picture, with a set of panels for each robot."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import PercentFormatter, StrMethodFormatter
from shapely.plotting import plot_polygon

from wolfrabbit.geometry import Floats
from wolfrabbit.scoring.judging import MarkedRobot
from wolfrabbit.scoring.scorer import Marks, Scorer
from wolfrabbit.scoring.sheet import Sheet
from wolfrabbit.world.arena import areas
from wolfrabbit.world.game import Game
from wolfrabbit.world.plan_view import COLOURS, FLOOR, INK, WALL

STOCK, SIGMA = "#9aa1ad", "#e6b655"
LAYOUT = "aps;ats;acm"  # the arena; pose, track and clearance over time; shares; milliseconds
SHARES = {
    "pose_coverage": "pose coverage",
    "track_coverage": "track coverage",
    "false_tracks": "false tracks",
    "precision": "detector precision",
    "recall": "detector recall",
    "route_efficiency": "planned: shortest / length",
    "path_efficiency": "driven: shortest / length",
}
JUMP = 0.5  # metres between two points of a path, beyond which no line joins them
LEAST_ERROR = 1e-3  # metres, at the foot of the logarithmic axes


def plot(scorer: Scorer, path: Path) -> None:
    robots = scorer.marks()
    figure = Figure((16, 7 * len(robots)), layout="constrained")
    for part, (robot, marks) in zip(
        figure.subfigures(len(robots), squeeze=False).flat, robots.items(), strict=True
    ):
        part.suptitle(robot, fontweight="bold")
        _robot(part, scorer.game, scorer.candidates[robot], marks, COLOURS[scorer.game.robots[robot].role])
    figure.savefig(path, dpi=100)


def _robot(part: SubFigure, game: Game, candidate: MarkedRobot, marks: Marks, colour: str) -> None:
    panels, sheet = part.subplot_mosaic(LAYOUT, width_ratios=[1.7, 2.4, 1]), candidate.own
    _arena(panels["a"], game, sheet, colour)
    _errors(panels["p"], "pose", candidate, marks, colour)
    _errors(panels["t"], "track", candidate, marks, colour)
    panels["c"].plot(*_points(sheet, "gap"), ".", markersize=2, color=colour, rasterized=True)
    panels["c"].axhline(0, color=INK, linewidth=0.5)
    panels["c"].set_title(_title("Clearance (m)", "least", "clearance", marks), loc="left")
    panels["c"].set_xlabel("seconds into the recording")
    for key in "ptc":
        panels[key].set_xlim(sheet.start, _points(sheet, "seconds")[0].max(initial=sheet.start + 0.1))
    columns = {"this game": marks} | ({"stock": marks["stock"]} if "stock" in marks else {})
    shares = {name: {title: each[key] for key, title in SHARES.items()} for name, each in columns.items()}
    _bars(panels["s"], shares, colour, "{:.1%}")
    panels["s"].set(xlim=(0, 1.25), xticks=[0, 0.5, 1])
    panels["s"].xaxis.set_major_formatter(PercentFormatter(1))
    panels["s"].legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
    _bars(panels["m"], {name: each["stage_ms"] for name, each in columns.items()}, colour, "")
    panels["m"].set_xlabel("ms of computing in each second")
    for panel in panels.values():
        panel.spines[["top", "right"]].set_visible(False)


def _points(sheet: Sheet, name: str) -> Floats:
    """Returns a series as two rows: its times and its values."""
    return np.array(sheet.series[name].points if name in sheet.series else [], float).reshape(-1, 2).T


def _title(title: str, statistic: str, key: str, marks: Marks) -> str:
    if marks[key] is None:
        return f"{title}: nothing to judge"
    stock = marks.get("stock", {}).get(key)
    return f"{title}: {statistic} {marks[key]:.3f}" + ("" if stock is None else f", stock {stock:.3f}")


def _arena(panel: Axes, game: Game, sheet: Sheet, colour: str) -> None:
    left, bottom, right, top = game.arena.boundary.shape.buffer(0.1).bounds
    plot_polygon(shapely.box(left, bottom, right, top), panel, False, facecolor=WALL, linewidth=0)
    plot_polygon(areas(game.world.floor.shape), panel, False, facecolor=FLOOR, linewidth=0)
    plot_polygon(game.arena.territory.shape, panel, False, facecolor="none", edgecolor=STOCK, linestyle=":")
    for name, label, shade, width in (("true", "truth", INK, 3.0), ("pose", "pose", colour, 1.5)):
        x, y = (_points(sheet, f"{name} {axis}")[1] for axis in "xy")
        jumps = np.flatnonzero(np.hypot(np.diff(x), np.diff(y)) > JUMP) + 1
        if len(x):
            x, y = np.insert(x, jumps, np.nan), np.insert(y, jumps, np.nan)
            panel.plot(x, y, color=shade, linewidth=width, label=label)
    panel.set(xlim=(left, right), ylim=(bottom, top), aspect="equal", xlabel="m")
    if panel.lines:
        panel.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)


def _errors(panel: Axes, name: str, candidate: MarkedRobot, marks: Marks, colour: str) -> None:
    for sheet, series, scale, label, shade in (
        (candidate.own, "sigma", 2, "2 sigma", SIGMA),
        (candidate.stock, "error", 1, "stock", STOCK),
        (candidate.own, "error", 1, "error", colour),
    ):
        t, values = _points(sheet, f"{name} {series}")
        if len(t):
            shown = np.maximum(scale * values, LEAST_ERROR)
            panel.plot(t, shown, ".", markersize=2, color=shade, label=label, rasterized=True)
    panel.set_title(_title(f"{name.title()} error (m)", "RMS", f"{name}_rmse", marks), loc="left")
    panel.set(yscale="log", ylim=(0.8 * LEAST_ERROR, max(2.0, 1.2 * (marks[f"{name}_worst"] or 0.0))))
    panel.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    if panel.lines:
        compact = {"handletextpad": 0, "columnspacing": 0.5, "borderaxespad": 0}
        panel.legend(
            loc="lower right", bbox_to_anchor=(1, 1), ncols=3, markerscale=4, frameon=False, **compact
        )


def _bars(panel: Axes, columns: Mapping[str, Marks], colour: str, form: str) -> None:
    """The first column is the robot's own, and any second is the stock stages'."""
    titles = [
        title for title in columns["this game"] if any(each[title] is not None for each in columns.values())
    ]
    for i, (label, values) in enumerate(columns.items()):
        height, widths = 0.8 / len(columns), [values[title] for title in titles]
        places = np.arange(len(titles)) + height * (i + 0.5) - 0.4
        bars = panel.barh(
            places, [w or 0.0 for w in widths], height, color=STOCK if i else colour, label=label
        )
        panel.bar_label(bars, ["" if width is None else form.format(width) for width in widths], padding=2)
    panel.set_yticks(range(len(titles)), titles)
    panel.invert_yaxis()
