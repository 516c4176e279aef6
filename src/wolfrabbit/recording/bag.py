"""A recording as a ROS 2 bag of standard messages, for Foxglove and RViz.

Robots' topics are under /recorded, and wheel commands are not called cmd_vel, so playing the bag on
the robots' own network can neither drive them nor mislead them.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from functools import cache
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from PIL import ImageColor
from rosbags.interfaces import (
    Connection,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import StoragePlugin, Writer

from wolfrabbit.estimation.pose_buffer import PoseBuffer
from wolfrabbit.geometry import Place
from wolfrabbit.messages import Carrot, Command, Image, Imu, Message, Odometry, Pose, Scan, Tracks, Truth
from wolfrabbit.recording.metadata import ORIGINAL
from wolfrabbit.recording.overlays import overlaid_frames
from wolfrabbit.recording.reader import Recording
from wolfrabbit.ros.decoding import typestore
from wolfrabbit.ros.encoding import (
    FRAMES,
    camera_info,
    encode,
    header,
    make,
    mounts,
    open_pose,
    open_twist,
    pose,
    pose_fields,
    serialize,
    vector,
)
from wolfrabbit.ros.template import NUMBER, TIME, Template, stamp_fields
from wolfrabbit.ros.topics import SENSORS
from wolfrabbit.runtime.graph import split
from wolfrabbit.runtime.log import Fingerprint
from wolfrabbit.world.game import Game
from wolfrabbit.world.gamefile import ROLES
from wolfrabbit.world.plan_view import COLOURS, INK

CELL = 0.05  # metres, as SLAM's maps are
BORDER = 1.0  # metres of map round the boundary
_KINDS = (Image, Fingerprint, Scan, Odometry, Imu, Pose, Tracks, Command, Carrot, Truth)
_STREAMS: dict[type, str] = {Scan: "scan", Odometry: "odom", Imu: "imu", Image: "camera"}
_NEVER = QosTime(0, 0)
_LATCHED = Qos(
    QosHistory.KEEP_LAST,
    1,
    QosReliability.RELIABLE,
    QosDurability.TRANSIENT_LOCAL,
    _NEVER,
    _NEVER,
    QosLiveliness.AUTOMATIC,
    _NEVER,
    avoid_ros_namespace_conventions=False,
)
_CYLINDER, _LINE_STRIP, _DELETE_ALL = 3, 4, 3  # of visualization_msgs/Marker

Published = tuple[str, tuple[str, bytes]]  # a topic, with a type and its CDR


def write_bag(
    recording: Recording, folder: Path, start: float, end: float, pool: Executor | None = None
) -> None:
    """`pool`, if given, draws the overlaid frames.

    If the recording's game is damaged, the bag lacks those frames, the map, the fences and the sensors' mounts.
    """
    game, connections = recording.game if recording.has_game else None, dict[str, Connection]()
    topics = {topic for kind in _KINDS for topic in recording.topics_of(kind)}
    topics -= {topic for topic in topics if topic.endswith("/command") or split(topic)[0].endswith(ORIGINAL)}
    overlays = {topic for topic in topics if split(topic)[0].endswith(".overlay")}
    frames = overlaid_frames(recording, overlays, (start, end), pool) if game and overlays else ()
    entries = heapq.merge(recording.messages(topics - overlays, start, end), frames, key=itemgetter(0))
    # Version 8 is the one that both Humble and Jazzy read: later ones give the QoS in a form that Humble refuses.
    with Writer(folder, version=8, storage_plugin=StoragePlugin.MCAP) as bag:

        def write(t: float, published: Iterable[Published], *qos: Qos) -> None:
            for topic, (kind, data) in published:
                if topic not in connections:
                    connections[topic] = bag.add_connection(
                        topic, kind, typestore=typestore(), offered_qos_profiles=qos
                    )
                bag.write(connections[topic], round(t * 1e9), data)

        if game:
            write(recording.began + start, _fixtures(game, recording.began + start), _LATCHED)
        last = -math.inf
        for t, topic, message in entries:
            if t > last:
                first, last = recording.span(recording.episode_at(t))
                converter, clocks = _Converter(game), dict[str, float]()
            if topic not in clocks:
                clocks[topic] = recording.clock(split(topic)[0], max(first, start))
            now, sensed = recording.began + t, recording.began + message.stamp.sensed - clocks[topic]
            write(now, converter.convert(topic, message, now, sensed))


class _Converter:
    """Turns one episode's messages into ROS's. As in REP 105, a robot's frames run from map to odom to base_link."""

    def __init__(self, game: Game | None) -> None:
        self._infos = {
            name: Template(camera_info(TIME, f"{name}/{FRAMES['camera']}", robot.camera))
            for name, robot in (game.robots.items() if game else ())
        }
        self._odometry: dict[str, PoseBuffer] = defaultdict(PoseBuffer)

    def convert(self, topic: str, message: Message, now: float, sensed: float) -> Iterator[Published]:
        """Both times are Unix times: when the message was sent, and when its reading was taken."""
        node, port, robot, under = _names(topic)
        if isinstance(message, Carrot):
            yield "/carrot", _discs(now, [("carrot", *message.point, 0.1)] if message.point else [])
        elif isinstance(message, Truth):
            for body in message.bodies:
                yield f"/recorded/{body.robot}/truth", _stamped_pose(sensed, body.place)
        elif not robot:
            return
        elif isinstance(message, Image) and node.endswith(".overlay"):
            yield f"{under}/overlay/compressed", encode(message, f"{robot}/{FRAMES['camera']}", sensed)
        elif stream := _STREAMS.get(type(message)):
            name, frame = f"{under}/{SENSORS[stream].name}", f"{robot}/{FRAMES[stream]}"
            if isinstance(message, Image):
                if info := self._infos.get(robot):
                    yield f"{name.rpartition('/')[0]}/camera_info", info.fill(*stamp_fields(sensed))
                name += "/compressed" * (message.encoding == "jpeg")
            yield name, encode(message, frame, sensed)
            if isinstance(message, Odometry) and message.is_valid():
                self._odometry[robot].add(sensed, message.place, message.v, message.w)
                yield _link(sensed, frame, f"{robot}/base_link", message.place)
        elif isinstance(message, Pose) and message.finite:
            yield f"{under}/pose", _stamped_pose(sensed, message.place)
            if odometry := self._odometry[robot]:
                origin = message.place.then(odometry.at(sensed).inverse())
                yield _link(sensed, "map", f"{robot}/{FRAMES['odom']}", origin)
        elif isinstance(message, Tracks):
            discs = [(track.label, track.x, track.y, 0.1 + 2 * track.sigma) for track in message.tracks]
            yield f"{under}/tracks", _discs(now, discs)
        elif isinstance(message, Command) and port == "wheels":
            yield f"{under}/wheels", _wheels(robot).fill(*stamp_fields(now), message.v, message.w)


@cache
def _names(topic: str) -> tuple[str, str, str, str]:
    """A topic's node, port and robot, and the namespace that the robot has in the bag."""
    node, port = split(topic)
    owner, _, stage = node.partition(".")
    is_source = node.rpartition(".")[2] in ("simulator", "bridge")  # whose ports are named after robots
    robot = port.rpartition("_")[0] if is_source else owner if stage or owner in ROLES else ""
    return node, port, robot, f"/recorded/{robot}"


def _stamped_pose(t: float, place: Place) -> tuple[str, bytes]:
    return _pose().fill(*stamp_fields(t), *pose_fields(place))


@cache
def _pose() -> Template:
    return Template(make("geometry_msgs/msg/PoseStamped", header=header(TIME, "map"), pose=open_pose()))


@cache
def _wheels(robot: str) -> Template:
    stamped = header(TIME, f"{robot}/base_link")
    return Template(make("geometry_msgs/msg/TwistStamped", header=stamped, twist=open_twist()))


def _link(t: float, parent: str, child: str, place: Place) -> Published:
    return "/tf", _open_link(parent, child).fill(*stamp_fields(t), *pose_fields(place))


@cache
def _open_link(parent: str, child: str) -> Template:
    shift = make(
        "geometry_msgs/msg/Transform", translation=vector(NUMBER, NUMBER), rotation=open_pose().orientation
    )
    link = make(
        "geometry_msgs/msg/TransformStamped",
        header=header(TIME, parent),
        child_frame_id=child,
        transform=shift,
    )
    return Template(make("tf2_msgs/msg/TFMessage", transforms=[link]))


def _fixtures(game: Game, t: float) -> Iterator[Published]:
    links = [
        link
        for name, robot in game.robots.items()
        for link in mounts(t, robot.base, f"{name}/", robot.camera.pitch)
    ]
    yield "/tf_static", serialize(make("tf2_msgs/msg/TFMessage", transforms=links))
    yield "/map", serialize(_grid(game, t))
    regions = ("arena", INK, game.arena.boundary), ("territory", COLOURS["wolf"], game.arena.territory)
    fences = [
        _outline(t, name, colour, ring)
        for name, colour, region in regions
        for ring in shapely.get_rings(shapely.get_parts(region.shape))
    ]
    yield "/fences", serialize(_markers(t, fences))


def _grid(game: Game, t: float) -> Any:
    arena = game.arena
    left, bottom, right, top = arena.boundary.shape.buffer(BORDER).bounds
    x, y = np.meshgrid(np.arange(left + CELL / 2, right, CELL), np.arange(bottom + CELL / 2, top, CELL))
    free = arena.room.free if arena.room else arena.floor.shape
    walls = arena.room.occupied if arena.room else arena.boundary.shape.buffer(2 * CELL).difference(free)
    solid = shapely.contains_xy(walls.union(arena.obstacles), x, y)
    cells = np.where(solid, 100, np.where(shapely.contains_xy(free, x, y), 0, -1)).astype(np.int8)
    origin, (height, width) = pose(Place(left, bottom, 0.0)), cells.shape
    info = make("nav_msgs/msg/MapMetaData", resolution=CELL, width=width, height=height, origin=origin)
    return make("nav_msgs/msg/OccupancyGrid", header=header(t, "map"), info=info, data=cells.ravel())


def _marker(t: float, name: str, colour: str, shape: int, **fields: Any) -> Any:
    r, g, b = (value / 255 for value in ImageColor.getrgb(colour)[:3])
    rgba = make("std_msgs/msg/ColorRGBA", r=r, g=g, b=b, a=0.8)
    return make(
        "visualization_msgs/msg/Marker", header=header(t, "map"), ns=name, type=shape, color=rgba, **fields
    )


def _outline(t: float, name: str, colour: str, ring: shapely.LinearRing) -> Any:
    points = [make("geometry_msgs/msg/Point", x=x, y=y) for x, y in ring.coords]
    return _marker(
        t, name, colour, _LINE_STRIP, pose=pose(Place(0.0, 0.0, 0.0)), scale=vector(0.03), points=points
    )


def _discs(t: float, discs: list[tuple[str, float, float, float]]) -> tuple[str, bytes]:
    """Each has a label, an x, a y and a width."""
    numbers: list[float] = [*(stamp := stamp_fields(t))]
    for _, x, y, width in discs:
        numbers += *stamp, x, y, width, width
    return _open_discs(*[label for label, *_ in discs]).fill(*numbers)


@cache
def _open_discs(*labels: str) -> Template:
    shape = {"pose": pose(Place(NUMBER, NUMBER, 0.0)), "scale": vector(NUMBER, NUMBER, 0.1)}
    discs = [_marker(TIME, label, COLOURS.get(label, INK), _CYLINDER, **shape) for label in labels]
    return Template(_markers(TIME, discs))


def _markers(t: float, markers: list[Any]) -> Any:
    """Returns a MarkerArray that replaces all that the topic showed before."""
    for number, marker in enumerate(markers, 1):
        marker.id = number
    clear = make("visualization_msgs/msg/Marker", header=header(t, "map"), action=_DELETE_ALL)
    return make("visualization_msgs/msg/MarkerArray", markers=[clear, *markers])
