"""Run stages again on their recorded inputs, and compare what they send with what they sent."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, field
from itertools import zip_longest
from typing import Any, NamedTuple

from wolfrabbit.messages import Image, Message
from wolfrabbit.recording import attachments
from wolfrabbit.recording.compare import Comparator, Mismatch
from wolfrabbit.recording.container import Episode, Packed
from wolfrabbit.recording.reader import Recording
from wolfrabbit.recording.rerun import ReplayedStage, ReplayedStep, Rerun
from wolfrabbit.runtime.graph import Graph
from wolfrabbit.runtime.log import Fingerprint
from wolfrabbit.runtime.packing import pack
from wolfrabbit.vision.model import check_model, fingerprint
from wolfrabbit.world.game import Game

UNEVEN_END = 1.0  # seconds: in a live recording, the stages' logs end at different times
ONE_GAP = 1.0  # seconds: gaps this close together are reported as one


class Difference(NamedTuple):
    t: float
    stage: str
    output: str
    field: str
    recorded: str
    replayed: str


@dataclass
class Gap:
    stage: str
    start: float
    end: float
    steps: int


@dataclass
class ReplayReport:
    """After a gap a stage's state is not what it was, so what differs from then on is `unjudged`."""

    compared: Counter[str] = field(default_factory=Counter)  # messages, by stage
    different: Counter[str] = field(default_factory=Counter)
    unjudged: Counter[str] = field(default_factory=Counter)
    first: Difference | None = None
    gaps: list[Gap] = field(default_factory=list)
    tolerant: bool = False
    remarks: list[str] = field(default_factory=list)

    def report(self) -> dict[str, Any]:
        counts = {"compared": self.compared, "different": self.different, "unjudged": self.unjudged}
        return {name: count.total() for name, count in counts.items()} | {
            "stages": {
                stage: {name: count[stage] for name, count in counts.items()} for stage in self.compared
            },
            "first": self.first and self.first._asdict(),
            "gaps": [asdict(gap) for gap in self.gaps],
            "tolerant": self.tolerant,
            "remarks": self.remarks,
        }


def replay(
    recording: Recording,
    game: Game,
    nodes: Graph,
    span: tuple[float, float],
    *,
    tolerant: bool,
) -> ReplayReport:
    """Stages run from the start of their game, to get their state, and are judged within `span`."""
    report = ReplayReport(tolerant=tolerant or recording.about["arithmetic"] != attachments.arithmetic())
    report.compared.update({name: 0 for name in recording.episodes[0].graph if name in nodes})
    report.remarks += _changes(recording, game)
    for episode in recording.episodes:
        first, last = recording.span(episode)
        if first > span[1] or span[0] > last:
            continue
        if not episode.run:
            report.gaps += [Gap(name, max(first, 0.0), min(last, recording.duration), 0) for name in nodes]
        else:
            with ExitStack() as stack:
                stages = {
                    name: stack.enter_context(closing(ReplayedStage(name, node, game, episode)))
                    for name, node in nodes.items()
                }
                _Comparison(recording, game, episode, report).run(
                    stages, (first, min(last, span[1])), span[0]
                )
    report.gaps.sort(key=lambda gap: gap.start)
    return report


def _changes(recording: Recording, game: Game) -> Iterator[str]:
    if recording.about["model_sha256"] not in ("", fingerprint(game.model)):
        was = recording.about["model"] or "the shipped model of that day"
        yield f"The model differs from the recorded one, which was {was}. --model chooses one."
    for name in attachments.changed_profiles(recording.files):
        yield f"{name} has changed since the recording."


class _Comparison:
    def __init__(self, recording: Recording, game: Game, episode: Episode, report: ReplayReport) -> None:
        self.recording, self.episode, self.report = recording, episode, report
        self.recorded_game = recording.game if recording.has_game else game
        self.comparators = {
            tolerant: Comparator(tolerant, check_model(game.model).threshold) for tolerant in (False, True)
        }
        self.complete_until = recording.duration - UNEVEN_END * (
            not recording.virtual or recording.lost is None
        )
        self.gaps: dict[str, Gap] = {}
        self.ended: set[str] = set()

    def run(self, stages: Mapping[str, ReplayedStage], span: tuple[float, float], start: float) -> None:
        rerun = Rerun(self.recording, self.recorded_game, self.episode)
        expected = dict.fromkeys(stages, (0, span[0]))
        for replayed in rerun.run(stages, span):
            t, node, _, _, number = replayed.timed
            (due, since), expected[node] = expected[node], (number + 1, t)
            if number not in (0, due):
                self._gap(node, since, t, abs(number - due))
            if replayed.sent is None or any(packed is None for _, packed in replayed.recorded):
                self._gap(node, t, t, 1)
            elif t >= start and node not in self.ended:
                self._compare(replayed)
        for node, (_, since) in expected.items():
            # Its process died, or its log was lost.
            if since < min(span[1], self.complete_until) - UNEVEN_END:
                self._gap(node, since, min(span[1], self.recording.duration), 0)
        if rerun.unlike and not self.report.tolerant:
            self.report.remarks.append(
                f"{rerun.unlike:,} overlaid frames could not be drawn exactly as they were."
            )

    def _gap(self, node: str, start: float, end: float, steps: int) -> None:
        if start > self.complete_until:
            self.ended.add(node)
        elif (gap := self.gaps.get(node)) and start - gap.end < ONE_GAP:
            gap.end, gap.steps = end, gap.steps + steps
        else:
            self.gaps[node] = Gap(node, max(0.0, start), end, steps)
            self.report.gaps.append(self.gaps[node])

    def _compare(self, replayed: ReplayedStep) -> None:
        report, node, sent = self.report, replayed.timed.node, replayed.sent or []
        # Format 1 lists pulses among a step's outputs. They describe the computer, and not the stage.
        judged = {*self.episode.graph[node].outputs} - {"pulse"}  # and no output that it has gained since
        for port in dict.fromkeys(port for port, _ in (*replayed.recorded, *sent) if port in judged):
            then = [packed for p, packed in replayed.recorded if p == port]
            for packed, message in zip_longest(then, [message for p, message in sent if p == port]):
                mismatch = self._mismatch(node, packed, message)
                if mismatch and node in self.gaps:
                    report.unjudged[node] += 1
                    continue
                report.compared[node] += 1
                if mismatch:
                    report.different[node] += 1
                    report.first = report.first or Difference(replayed.timed.t, node, port, *mismatch)

    def _mismatch(self, node: str, packed: Packed | None, message: Message | None) -> Mismatch | None:
        if packed is None or message is None:
            return Mismatch(
                "(the message)", *("none" if each is None else "sent" for each in (packed, message))
            )
        channel = self.recording.channels[packed.channel]
        if isinstance(message, Image) and channel.kind == Fingerprint.__name__:
            message = Fingerprint.of(message)
        if pack(message) == packed.data:
            return None
        comparator = self.comparators[self.report.tolerant or self.episode.remote(node)]
        return comparator.mismatch(self.recording.unpack(packed), channel.layout, message)
