"""Converts our messages to ROS 2's, for the virtual robots and for bags."""

import math
import struct
from functools import cache
from typing import Any

import numpy as np

from wolfrabbit import hardware
from wolfrabbit.geometry import Place
from wolfrabbit.messages import Image, Imu, Message, Odometry, Scan
from wolfrabbit.ros.decoding import typestore
from wolfrabbit.ros.template import NUMBER, TIME, Template, stamp_fields
from wolfrabbit.world.arena import SIGHT

GRAVITY = 9.81
FRAMES = {
    "odom": "odom",
    "imu": "imu_link",
    "scan": "rplidar_link",
    "camera": "oakd_rgb_camera_optical_frame",
}
TURTLEBOT3_FRAMES = FRAMES | {"scan": "base_scan", "camera": "camera_rgb_optical_frame"}
_DEFAULTS = {"bool": False, "string": "", "float32": 0.0, "float64": 0.0}


def make(kind: str, /, **fields: Any) -> Any:
    """Make a message such as "std_msgs/msg/Header", with zeros in the fields that are left out."""
    return typestore().types[kind](**_defaults(kind) | fields)


@cache
def _defaults(kind: str) -> dict[str, Any]:
    """Return a type's default fields. Messages share these values, so never change one in place."""
    return {name: _default(form) for name, form in typestore().fielddefs[kind][1]}


def _default(form: Any) -> Any:
    node, detail = form
    if node.name == "BASE":
        return _DEFAULTS.get(detail[0], 0)
    if node.name == "NAME":
        return make(detail)
    item, length = detail[0], detail[1] * (node.name == "ARRAY")
    if item[0].name == "BASE" and item[1][0] != "string":
        return np.zeros(length, item[1][0])
    return [_default(item) for _ in range(length)]


def serialize(message: Any) -> tuple[str, bytes]:
    """Return the message's type and its CDR bytes."""
    return message.__msgtype__, bytes(typestore().serialize_cdr(message, message.__msgtype__))


def header(t: float, frame: str) -> Any:
    types = typestore().types
    return types["std_msgs/msg/Header"](types["builtin_interfaces/msg/Time"](*stamp_fields(t)), frame)


def vector(x: float = 0.0, y: float = 0.0, z: float = 0.0) -> Any:
    return make("geometry_msgs/msg/Vector3", x=x, y=y, z=z)


def quaternion(yaw: float) -> Any:
    return make("geometry_msgs/msg/Quaternion", x=0.0, y=0.0, z=math.sin(yaw / 2), w=math.cos(yaw / 2))


def pose(place: Place) -> Any:
    position = make("geometry_msgs/msg/Point", x=place.x, y=place.y)
    return make("geometry_msgs/msg/Pose", position=position, orientation=quaternion(place.yaw))


def open_pose() -> Any:
    """Return a Pose for a template, to be filled with `pose_fields`."""
    return make(
        "geometry_msgs/msg/Pose",
        position=make("geometry_msgs/msg/Point", x=NUMBER, y=NUMBER),
        orientation=make("geometry_msgs/msg/Quaternion", x=0.0, y=0.0, z=NUMBER, w=NUMBER),
    )


def pose_fields(place: Place) -> tuple[float, float, float, float]:
    x, y, yaw = place
    return x, y, math.sin(yaw / 2), math.cos(yaw / 2)


def open_twist() -> Any:
    """Return a Twist for a template, to be filled with a speed and a rate of turn."""
    return make("geometry_msgs/msg/Twist", linear=vector(x=NUMBER), angular=vector(z=NUMBER))


def transform(t: float, parent: str, child: str, place: Place, z: float = 0.0) -> Any:
    shift = make(
        "geometry_msgs/msg/Transform", translation=vector(place.x, place.y, z), rotation=quaternion(place.yaw)
    )
    return make(
        "geometry_msgs/msg/TransformStamped", header=header(t, parent), child_frame_id=child, transform=shift
    )


def mounts(
    t: float, base: hardware.Base, prefix: str = "", pitch: float = 0.0, frames: dict[str, str] = FRAMES
) -> list[Any]:
    """Return the static transforms from base_link to the sensors.

    Each frame's name starts with `prefix`, and the camera looks up by `pitch` radians.
    """
    imu, lidar, camera = (
        transform(
            t, f"{prefix}base_link", prefix + frames[stream], Place(mount.x, mount.y, mount.yaw), mount.z
        )
        for stream, mount in (
            ("imu", hardware.Mount(x=0, z=0)),
            ("scan", base.lidar),
            ("camera", base.camera),
        )
    )
    # An optical frame looks along z, with x to the right.
    roll, yaw = (pitch - math.pi / 2) / 2, (base.camera.yaw - math.pi / 2) / 2  # half of each angle
    x, y = math.cos(yaw) * math.sin(roll), math.sin(yaw) * math.sin(roll)
    z, w = math.sin(yaw) * math.cos(roll), math.cos(yaw) * math.cos(roll)
    camera.transform.rotation = make("geometry_msgs/msg/Quaternion", x=x, y=y, z=z, w=w)
    return [imu, lidar, camera]


def camera_info(t: float, frame: str, camera: hardware.Camera) -> Any:
    k = np.array(camera.camera_matrix.data)
    return make(
        "sensor_msgs/msg/CameraInfo",
        header=header(t, frame),
        height=camera.image_height,
        width=camera.image_width,
        distortion_model=camera.distortion_model,
        d=np.array(camera.distortion_coefficients.data),
        k=k,
        r=np.eye(3).ravel(),
        p=np.column_stack([k.reshape(3, 3), np.zeros(3)]).ravel(),
    )


def encode(message: Message, frame: str, t: float | None = None) -> tuple[str, bytes]:
    """Return a sensor reading's ROS type and CDR bytes. It is stamped with `t`, or else when it was sensed."""
    t = message.stamp.sensed if t is None else t
    if isinstance(message, Imu):
        return _imu(frame).fill(*stamp_fields(t), message.yaw_rate)
    if isinstance(message, Odometry):
        return _odometry(frame).fill(*stamp_fields(t), *pose_fields(message.place), message.v, message.w)
    if isinstance(message, Image) and message.encoding == "jpeg":
        kind, empty = _compressed_image(frame).fill(*stamp_fields(t))
        return kind, b"".join((empty[:-4], struct.pack("=I", len(message.data)), message.data))
    kind, fields = _fields(message)
    return serialize(make(kind, header=header(t, frame), **fields))


@cache
def _compressed_image(frame: str) -> Template:
    """Returns a template with no data. That field is the last, so the last four bytes are its length."""
    form = "bgr8; jpeg compressed bgr8"
    return Template(make("sensor_msgs/msg/CompressedImage", header=header(TIME, frame), format=form))


@cache
def _imu(frame: str) -> Template:
    fields = {
        "orientation": quaternion(0.0),
        "orientation_covariance": np.array([-1.0] + [0.0] * 8),  # which says that it gives none
        "angular_velocity": vector(z=NUMBER),
        "linear_acceleration": vector(z=GRAVITY),
    }
    return Template(make("sensor_msgs/msg/Imu", header=header(TIME, frame), **fields))


@cache
def _odometry(frame: str) -> Template:
    """The base's frame has the same prefix as the odometry's, such as "wolf/"."""
    fields = {
        "child_frame_id": "".join(frame.rpartition("/")[:2]) + "base_link",
        "pose": make("geometry_msgs/msg/PoseWithCovariance", pose=open_pose()),
        "twist": make("geometry_msgs/msg/TwistWithCovariance", twist=open_twist()),
    }
    return Template(make("nav_msgs/msg/Odometry", header=header(TIME, frame), **fields))


def _fields(message: Message) -> tuple[str, dict[str, Any]]:
    if isinstance(message, Scan):
        return "sensor_msgs/msg/LaserScan", {
            "angle_min": message.angle_min,
            "angle_max": message.angle_min + message.angle_step * (len(message.ranges) - 1),
            "angle_increment": message.angle_step,
            "time_increment": message.time_step,
            "scan_time": message.duration,
            "range_min": message.range_min,
            "range_max": SIGHT,
            "ranges": message.ranges.astype(np.float32),
        }
    if not isinstance(message, Image):
        raise TypeError(f"ROS has no sensor message for a {type(message).__name__}")
    data = np.frombuffer(message.data, np.uint8)
    size = {"height": message.height, "width": message.width, "step": 3 * message.width}
    return "sensor_msgs/msg/Image", size | {"encoding": message.encoding, "data": data}
