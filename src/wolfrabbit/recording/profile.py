"""Where the time goes: in each stage, and along each frame's way to the wheels."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wolfrabbit.geometry import Floats, Indices, Mask
from wolfrabbit.recording.container import Container, Episode
from wolfrabbit.recording.step_table import NO_ROW, BatchEnd, Input, StepTable
from wolfrabbit.recording.timeline import TimedStep, timeline
from wolfrabbit.runtime.graph import split
from wolfrabbit.runtime.log import DROPPED
from wolfrabbit.runtime.placement import members

MAX_HOPS = 100  # from a frame to the wheels. Only stages that feed each other in a circle would make more

Report = dict[str, Any]


class Times:
    """A series of durations, kept in milliseconds."""

    def __init__(self) -> None:
        self._parts = [np.zeros(0, np.float32)]

    def add(self, seconds: Floats) -> None:
        """Adds durations. NaN stands for one that was not measured."""
        self._parts.append((seconds[~np.isnan(seconds)] * 1e3).astype(np.float32))

    @property
    def values(self) -> NDArray[np.float32]:
        return np.concatenate(self._parts)

    def summary(self, prefix: str = "") -> Report:
        ranks = {"p50_ms": 50, "p99_ms": 99, "worst_ms": 100}
        values = self.values
        found = np.percentile(values, [*ranks.values()]).tolist() if len(values) else [None] * 3
        return {prefix + key: ms and round(ms, 3) for key, ms in zip(ranks, found, strict=True)}


@dataclass
class Work:
    """A wait runs from the end of the sender's step to the start of the receiver's."""

    wait: Times = field(default_factory=Times)
    compute: Times = field(default_factory=Times)

    def summary(self) -> Report:
        return self.compute.summary() | self.wait.summary("wait_")


@dataclass
class _Usage:
    cpu: float = 0.0  # seconds, over `seconds`
    seconds: float = 0.0
    memory: int = 0
    unseen: float = 0.0  # seconds of gaps in the recording
    last: BatchEnd | None = None


class Profile:
    """`watch` is given each step, and the number of the frame that it served if any."""

    def __init__(
        self,
        file: Container,
        span: tuple[float, float],
        watch: Callable[[TimedStep, int | None], None] | None = None,
    ) -> None:
        self.file, self.seconds = file, min(span[1], file.duration) - span[0]
        self.inputs: dict[str, dict[str, Work]] = {n: defaultdict(Work) for n in file.episodes[0].graph}
        self.paths: dict[str, dict[str, Work]] = defaultdict(lambda: defaultdict(Work))  # by robot and stage
        self.frames: dict[str, Times] = defaultdict(Times)  # by robot; "" is both
        self.scans: dict[str, Times] = defaultdict(Times)
        self.drops: Counter[str] = Counter()
        self.unmeasured: set[str] = set()
        self._usage: dict[str, _Usage] = defaultdict(_Usage)
        self._frame_numbers = itertools.count(1)
        for episode in file.episodes:
            first, last = file.span(episode)
            if (part := (max(first, span[0]), min(last, span[1])))[0] <= part[1]:
                table = StepTable(file, episode, part)
                origins = self._measure(episode, table)
                if watch:
                    for timed, frame in self._in_order(episode, part, table, origins):
                        watch(timed, frame)

    def _measure(self, episode: Episode, table: StepTable) -> Indices:
        """Adds an episode's figures. Returns the origin of each step, as `_origins` does."""
        taken, computes = table.micros != DROPPED, table.micros / 1e6
        waits = np.full(len(taken), np.nan)
        after_gap = np.zeros(len(taken), bool)
        for node, rows in table.stages.items():
            after_gap[rows][1:] = np.diff(table.number[rows]) != 1
            self._usage[node].unseen += np.diff(table.t[rows])[after_gap[rows][1:]].sum().item()
            self._use(node, table.batch_ends[node])
            self.drops[node] += int(np.count_nonzero(~taken[rows]))
        gaps = after_gap.cumsum()
        for node, _, topic, all_rows in table.inputs:
            linked = all_rows[table.sender[all_rows] != NO_ROW]
            # A full queue dropped the messages in between, unless it is the recording that lost those steps.
            skipped = (np.diff(table.sequence[linked]) - 1)[np.diff(gaps[linked]) == 0]
            self.drops[node] += int(skipped.clip(min=0).sum())
            if len(linked := linked[taken[linked]]):
                if episode.graph[split(topic)[0]].machine == episode.graph[node].machine:
                    sent = table.now[table.sender[linked]] + computes[table.sender[linked]]
                    waits[linked] = (table.now[linked] - sent).clip(min=0.0)  # a virtual clock has no waits
                else:
                    self.unmeasured.add(f"{topic} to {node}")
        for node, port, _, used in _earliest_first(table, taken, lambda _: True):
            self.inputs[node][port].wait.add(waits[used])
            self.inputs[node][port].compute.add(computes[used])
        measured = ~np.isnan(waits)
        for each in _earliest_first(
            table, measured, lambda i: i.port == "scan" and i.node.endswith(".arbiter")
        ):
            for robot in ("", each.node.partition(".")[0]):
                self.scans[robot].add(waits[each.rows] + computes[each.rows])
        origins = _origins(table, taken)
        for each in _earliest_first(table, origins != NO_ROW, lambda i: i.topic.endswith("/wheels")):
            self._follow_back(table, each, origins, waits, computes)
        return origins

    def _follow_back(
        self, table: StepTable, wheels: Input, origins: Indices, waits: Floats, computes: Floats
    ) -> None:
        """Follows each wheel command back to its frame. The work of the stage that takes it is not counted."""
        robot, rows = wheels.topic.partition(".")[0], wheels.rows
        hops = [(rows, np.zeros(len(rows)))]
        totals, going = waits[rows], np.arange(len(rows))
        while (further := rows != origins[rows]).any():
            rows, going = table.sender[rows[further]].astype(np.intp), going[further]
            hops.append((rows, computes[rows]))
            totals[going] += waits[rows] + computes[rows]
        names, starts = list(table.stages), [each.start for each in table.stages.values()]
        for rows, times in reversed(hops):
            stages = np.searchsorted(starts, rows, "right") - 1
            for stage in np.unique(stages):
                work = self.paths[robot][names[stage]]
                work.wait.add(waits[rows[stages == stage]])
                work.compute.add(times[stages == stage])
        if not np.isnan(totals).all():
            for name in ("", robot):
                self.frames[name].add(totals)

    def _in_order(
        self, episode: Episode, span: tuple[float, float], table: StepTable, origins: Indices
    ) -> Iterator[tuple[TimedStep, int | None]]:
        """Each step that was taken, with its frame. Frames are numbered as they set out."""
        rows = {node: itertools.count(each.start) for node, each in table.stages.items()}
        frames: dict[int, int] = defaultdict(self._frame_numbers.__next__)
        for timed in timeline(self.file, episode, episode.graph, span):
            if timed.t >= span[0]:
                origin = origins.item(next(rows[timed.node]))
                if timed.step.micros != DROPPED:
                    yield timed, None if origin == NO_ROW else frames[origin]

    def _use(self, node: str, ends: list[BatchEnd]) -> None:
        usage = self._usage[node]
        for end in ends:
            if usage.last and end.first > usage.last.first:
                usage.cpu += end.cpu - usage.last.cpu
                usage.seconds += end.t - usage.last.t
            usage.last, usage.memory = end, max(usage.memory, end.memory)

    def _stage(self, node: str) -> Report:
        """Its figures are those of the input that it spends most time on, so that idle ticks hide nothing."""
        usage, inputs = self._usage[node], self.inputs[node]
        busy = {port: work.compute.values.sum(dtype=float).item() / 1e3 for port, work in inputs.items()}
        seen = max(self.seconds - usage.unseen, 1e-3)
        process = self.file.episodes[0].graph[node].process or node
        is_shared = self.file.virtual or len(members(self.file.episodes[0].graph, process)) > 1
        cpu, seconds = (sum(busy.values()), seen) if is_shared else (usage.cpu, usage.seconds)
        each = {
            port: {"rate_hz": round(len(work.compute.values) / seen, 1)} | work.summary()
            for port, work in inputs.items()
        }
        main = max(busy, key=busy.__getitem__)
        return each[main] | {
            "input": main,
            "worst_ms": max(figures["worst_ms"] for figures in each.values()),
            "drops": self.drops[node],
            "cpu_percent": round(100 * cpu / seconds, 1) if seconds else None,
            "memory_mb": None if self.file.virtual else round(usage.memory / 1e6),
            "process": None if self.file.virtual else process,
            "inputs": each,
        }

    def report(self) -> Report:
        paths = {r: {node: work.summary() for node, work in path.items()} for r, path in self.paths.items()}
        costs = [
            (leg["p50_ms"] + (leg["wait_p50_ms"] or 0), n) for p in paths.values() for n, leg in p.items()
        ]
        return {
            "duration": round(self.seconds, 3),
            "clock": self.file.about["clock"],
            "stages": {node: self._stage(node) for node, inputs in self.inputs.items() if inputs},
            "camera_to_wheel": _by_robot(self.frames),
            "scan_to_arbiter": _by_robot(self.scans),
            "paths": paths,
            "costliest": max(costs)[1] if costs else None,
            "unmeasured": sorted(self.unmeasured),
        }


def _origins(table: StepTable, taken: Mask) -> Indices:
    """For each step that served a frame, the row of the first step that did. For the others, NO_ROW.

    What a frame led to is never a frame's start, even if the record of that frame is lost.
    """
    origins = np.full(len(taken), NO_ROW)
    rows = np.flatnonzero(taken & table.from_camera & (table.sender != NO_ROW))
    is_first = ~table.from_camera[table.sender[rows]]
    origins[rows[is_first]], rows = rows[is_first], rows[~is_first]
    for _ in range(MAX_HOPS):
        origins[rows] = origins[table.sender[rows]]
        if (waiting := origins[rows] == NO_ROW).all():
            break
        rows = rows[waiting]
    return origins


def _earliest_first(table: StepTable, counted: Mask, is_wanted: Callable[[Input], bool]) -> list[Input]:
    """The wanted inputs that have counted steps, with only those steps."""
    inputs = (each._replace(rows=each.rows[counted[each.rows]]) for each in table.inputs if is_wanted(each))
    return sorted((each for each in inputs if len(each.rows)), key=lambda each: table.t[each.rows[0]])


def _by_robot(times: dict[str, Times]) -> Report:
    robots = {robot: each.summary() | {"count": len(each.values)} for robot, each in times.items() if robot}
    return times[""].summary() | {"robots": robots}
