"""What the player can play: one node of a recording, or a bag, a video or pictures as a robot's sensors."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from wolfrabbit.errors import BadInput
from wolfrabbit.hardware import Camera
from wolfrabbit.messages import Image, Message, Stamp
from wolfrabbit.recording.container import Foreign
from wolfrabbit.recording.reader import Recording
from wolfrabbit.recording.rerun import blind_topics

BAG_FILES = (".mcap", ".db3", ".bag", ".zstd")


class Due(NamedTuple):
    t: float  # on the clock of the message's stamp
    port: str
    message: Message


class Part(NamedTuple):
    """The node that the player stands in for."""

    node: str
    outputs: Collection[str]
    robot: str  # whose sensors a bag or a video gives
    camera: Camera
    namespace: str | None = None  # of that robot, in a bag of several


def feed(path: Path, part: Part, start: float = 0.0) -> Iterator[Due]:
    """Returns the messages to play, beginning `start` seconds into the file."""
    if path.is_file():
        with suppress(Foreign):
            return _recorded(Recording(path), part, start)
    return _as_sensors(_bag(path, part) if named_as_bag(path) else _frames(path, part), part, start)


def named_as_bag(path: Path) -> bool:
    """Whether it is, or holds, a file with the name of a ROS 2 bag's. A recording's name can be one too."""
    inside = path.iterdir() if path.is_dir() else [path]
    return any(each.suffix in BAG_FILES or each.name == "metadata.yaml" for each in inside)


def _recorded(recording: Recording, part: Part, start: float) -> Iterator[Due]:
    episode = recording.episode_at(start)
    topics = {f"{part.node}/{port}" for port in part.outputs if port != "pulse"} & {*recording.topics}
    if not topics:
        cure = f"Give the player the id and outputs of one of {', '.join(episode.graph)}"
        raise BadInput(f"{recording.path}: has nothing that {part.node} sent. {cure}.")
    if topics & blind_topics(recording, episode):
        raise BadInput(f"{recording.path}: does not have {part.node}'s frames. Record with images.")
    clock = recording.clock(part.node, start)
    entries = recording.messages(topics, start, recording.span(episode)[1])
    return (Due(t + clock, topic.partition("/")[2], message) for t, topic, message in entries)


def _bag(path: Path, part: Part) -> Iterator[tuple[float, Message]]:
    from wolfrabbit.ros.bags import open_bag

    with open_bag(path, part.namespace) as bag:
        yield from bag.readings()


def _frames(path: Path, part: Part) -> Iterator[tuple[float, Message]]:
    import cv2

    from wolfrabbit.vision.sources import fitted, frames

    size = part.camera.image_width, part.camera.image_height
    for number, (_, t, pixels) in enumerate(frames(path), 1):
        data = cv2.imencode(".jpg", fitted(pixels, part.camera))[1].tobytes()
        yield t, Image(Stamp(t, "camera", number, t), data, *size, "jpeg")


def _as_sensors(readings: Iterator[tuple[float, Message]], part: Part, start: float) -> Iterator[Due]:
    first = None
    for t, message in readings:
        first = t if first is None else first
        stream = "image" if isinstance(message, Image) else message.stamp.source
        port = next((name for name in (f"{part.robot}_{stream}", stream) if name in part.outputs), None)
        if port and t - first >= start:
            yield Due(t, port, message)
