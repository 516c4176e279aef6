"""`wolfrabbit.sweep`: the same seeds for each value of a game's keys, summed up with confidence intervals."""

import io
import math
import os
import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, product
from numbers import Real
from typing import Any

import pyarrow as pa
from matplotlib.figure import Figure

from wolfrabbit.errors import BadInput
from wolfrabbit.experiments.report import draw, table_text
from wolfrabbit.experiments.rounds import COLUMNS, Row, Seeds, checked_run, planned, played
from wolfrabbit.experiments.variant import Changes, GameName, Variant
from wolfrabbit.intervals import t_interval, wilson_interval
from wolfrabbit.outputs import output, write_csv, write_file
from wolfrabbit.paths import expand_home
from wolfrabbit.runtime.setup import Camera

MAX_VARIANTS = 1_000  # combinations of values
FILES = "sweep.csv", "rounds.csv", "sweep.png"


@dataclass(frozen=True, repr=False)
class SweepResult:
    """The results of a sweep. Both tables begin with a column for each key that was swept."""

    keys: tuple[str, ...]
    table: pa.Table  # a row for each combination of values, with 95% confidence intervals
    rounds: pa.Table  # a row for each round

    def plot(self) -> Figure:
        """The first key runs along each panel, and each combination of the others has a line."""
        return draw(self.keys, self.table.to_pylist())

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes sweep.csv, rounds.csv and sweep.png in the folder, in place of any that it has."""
        with output(expand_home(os.fspath(folder))) as draft:
            table, rounds, plot = (draft / name for name in FILES)
            write_csv(table, self.table.to_pylist())
            write_csv(rounds, self.rounds.to_pylist())
            write_file(plot, self._repr_png_())

    def __repr__(self) -> str:
        return table_text(self.keys, self.table.to_pylist())

    def _repr_png_(self) -> bytes:
        """A notebook shows this."""
        self.plot().savefig(encoded := io.BytesIO(), format="png")
        return encoded.getvalue()


def sweep(
    game: GameName = None,
    over: Mapping[str, Iterable[Any]] | None = None,
    seeds: Seeds = 10,
    set: Changes = None,
    camera: Camera = "ideal",
    *,
    duration: float | None = None,
    faults: Iterable[str] = (),
    jobs: int | None = None,
    dask: str | None = None,
) -> SweepResult:
    """Plays the same seeds for every combination of the values in `over`, such as {"wolf.speed": [0.2, 0.3]}.

    The other arguments are those of `simulate`.
    """
    values, base = _checked_values(over), Variant.of(game, set)
    variants = [base.changed(dict(zip(values, each, strict=True))) for each in product(*values.values())]
    trials = planned(variants, seeds, checked_run(camera, duration, faults))
    rows, count = played(trials, jobs, dask, show_progress=True), len(trials) // len(variants)
    labels = [dict(zip(values, each, strict=True)) for each in product(*map(_labels, values.values()))]
    table = [label | _summary(rows[i * count : (i + 1) * count]) for i, label in enumerate(labels)]
    rounds = pa.Table.from_pylist(rows, COLUMNS)
    for i, key in enumerate(values):
        rounds = rounds.add_column(i, key, pa.array(label[key] for label in labels for _ in range(count)))
    return SweepResult(tuple(values), pa.Table.from_pylist(table), rounds)


def _checked_values(over: object) -> dict[str, list[Any]]:
    if not (isinstance(over, Mapping) and over):
        raise BadInput('over: give the keys to sweep and their values, such as {"wolf.speed": [0.2, 0.3]}.')
    values = {}
    for key, given in over.items():
        is_list = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
        values[str(key)] = list(islice(given, MAX_VARIANTS + 1)) if is_list else []
        if not values[str(key)]:
            raise BadInput(f"{key}: has no list of values to sweep. Give one or more.")
    if math.prod(map(len, values.values())) > MAX_VARIANTS:
        raise BadInput(f"{', '.join(values)}: too many values. Sweep at most {MAX_VARIANTS:,} combinations.")
    return values


def _labels(values: Sequence[Any]) -> list[Any]:
    """The values as one column: numbers if all of them are, and otherwise texts, no two of them the same."""
    if all(isinstance(value, Real) for value in values):
        return list(pa.array(values).to_pylist())
    texts = [value.__name__ if isinstance(value, type) else str(value) for value in values]
    return [f"{text} ({n + 1})" if (n := texts[:i].count(text)) else text for i, text in enumerate(texts)]


def _summary(rows: Sequence[Row]) -> Row:
    summary: Row = {"rounds": len(rows)}

    def add(name: str, mean: float, interval: Iterable[float | None]) -> None:
        for end, value in zip(("", "_low", "_high"), (mean, *interval), strict=True):
            summary[name + end] = None if value is None else round(value, 4)

    for name, outcome in (("capture_rate", "captured"), ("stop_rate", "stopped")):
        hits = sum(row["outcome"] == outcome for row in rows)
        add(name, hits / len(rows), wilson_interval(hits, len(rows)))
    for name in ("carrots", "duration", "chases", "escapes"):
        values = [row[name] for row in rows]
        add(name, statistics.fmean(values), t_interval(values))
    return summary | {"contacts": sum(row["contacts"] for row in rows)}
