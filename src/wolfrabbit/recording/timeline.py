"""Every stage's steps as one sequence, in which nothing is consumed before it has been sent."""

import heapq
import itertools
from collections import deque
from collections.abc import Callable, Collection, Iterator
from functools import cache, partial
from typing import Generic, NamedTuple, TypeVar

from wolfrabbit.recording.container import Container, Episode, Packed
from wolfrabbit.recording.metadata import decode_batch
from wolfrabbit.runtime.graph import timer_period
from wolfrabbit.runtime.log import Step, StepBatch

# Seconds by which a batch may follow its first step. Format 1 had longer ones when it kept only the timing.
LAG, TIMING_LAG = 1.35, 2.9
HELD = 300  # messages on each topic: ten seconds of frames

Value = TypeVar("Value")


class Recent(Generic[Value]):
    """The latest values on each topic, by their message's stamp."""

    def __init__(self, size: int = HELD) -> None:
        self._size = size
        self._topics: dict[str, dict[float, Value]] = {}

    def put(self, topic: str, stamp: float, value: Value) -> Value:
        """Stores a value, and returns the one that is held. Of two with one stamp the first stays, as in a game."""
        held = self._topics.setdefault(topic, {})
        value = held.setdefault(stamp, value)
        if len(held) > self._size:
            del held[next(iter(held))]
        return value

    def get(self, topic: str, stamp: float) -> Value | None:
        return self._topics[topic].get(stamp) if topic in self._topics else None


class TimedStep(NamedTuple):
    t: float  # in the recording
    node: str
    topic: str  # of the input; empty for a tick
    step: Step
    number: int  # how many steps the stage had taken


def batches(
    file: Container,
    episode: Episode,
    nodes: Collection[str],
    span: tuple[float, float],
    topics: Collection[str] = (),
    hold: Callable[[Packed], None] = lambda _: None,
) -> Iterator[tuple[float, str, StepBatch, float]]:
    """The batches that have the steps of `nodes` within a span. Each message on `topics` is given to `hold`.

    Yields the time up to which all steps have come, the stage, its batch, and the seconds to add to its clock.
    """
    lag = TIMING_LAG if file.about["keep"] == "timing" else LAG
    stages = {i: channel.steps_of for i, channel in file.channels.items() if channel.steps_of in nodes}
    wanted = stages.keys() | {i for i, channel in file.channels.items() if channel.topic in topics}
    remote = {node for node in stages.values() if episode.remote(node)}
    for packed in file.read(wanted, span[0], min(span[1] + lag, file.span(episode)[1])):
        if (node := stages.get(packed.channel)) is None:
            hold(packed)
            continue
        try:
            batch = decode_batch(packed.data)
            offset = packed.t - batch.steps[-1].now if node in remote else episode.epoch - file.began
        except (ValueError, IndexError) as error:
            raise file.unreadable() from error
        yield packed.t - lag, node, batch, offset


def timeline(
    file: Container,
    episode: Episode,
    nodes: Collection[str],
    span: tuple[float, float],
    topics: Collection[str] = (),
    hold: Callable[[Packed], None] = lambda _: None,
) -> Iterator[TimedStep]:
    """The steps of `nodes`, in order. Each message on `topics` is given to `hold` before any step that uses it."""
    waiting: list[tuple[float, int, TimedStep]] = []
    order, latest = itertools.count(), dict.fromkeys(nodes, -1.0)

    def due(by: float) -> Iterator[TimedStep]:
        while waiting and (t := waiting[0][0]) <= by:
            instant = [heapq.heappop(waiting)[-1]]
            while waiting and waiting[0][0] == t:
                instant.append(heapq.heappop(waiting)[-1])
            yield from _causes_first(instant) if len(instant) > 1 else instant

    topic_of = cache(partial(input_topic, episode))
    for complete, node, batch, offset in batches(file, episode, nodes, span, topics, hold):
        for number, step in enumerate(batch.steps, batch.first):
            t = latest[node] = max(latest[node], step.now + offset)
            timed = TimedStep(t, node, topic_of(node, step.port), step, number)
            heapq.heappush(waiting, (t, next(order), timed))
        yield from due(min(complete, span[1]))
    yield from due(span[1])


def input_topic(episode: Episode, node: str, port: str) -> str:
    """The topic of a stage's input, or an empty string for a tick."""
    topic = episode.topic(node, port)
    return "" if port == "tick" or timer_period(topic) else topic


def _causes_first(instant: list[TimedStep]) -> Iterator[TimedStep]:
    """Orders the steps of one instant, senders first. On a virtual clock a whole chain shares an instant."""
    unsent = {(f"{timed.node}/{port}", stamp) for timed in instant for port, stamp in timed.step.sent}
    queues: dict[str, deque[TimedStep]] = {}
    for timed in instant:
        queues.setdefault(timed.node, deque()).append(timed)
    while queues:
        ready = [q for q in queues.values() if (q[0].topic, q[0].step.stamp) not in unsent]
        for queue in ready or list(queues.values()):
            yield (timed := queue.popleft())
            unsent.difference_update((f"{timed.node}/{port}", stamp) for port, stamp in timed.step.sent)
            if not queue:
                del queues[timed.node]
