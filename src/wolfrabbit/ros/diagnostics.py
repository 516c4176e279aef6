"""Finds what is wrong with a real robot.

Each `..._problem` function returns a message that says what is wrong and what to do, or "" if all is well.
"""

import math

from wolfrabbit import hardware
from wolfrabbit.hardware import Base, Camera
from wolfrabbit.messages import Image
from wolfrabbit.ros import topics
from wolfrabbit.ros.sensors import Sensors
from wolfrabbit.world.game import Game

# Real units are within 2% of the nominal camera; ranges are as wrong as the focal length.
FOCAL_TOLERANCE = 0.08
READING_PERIOD = 0.25  # seconds: a stall leaves a gap longer than itself by up to the slowest stream's period
CLOCK_STEPPED = 60.0  # seconds of lag that no network explains
UNDOCK = "Undock it, and wait for the lidar and the camera to start"
REDUCE_TRAFFIC = "Use 5 GHz Wi-Fi and compressed images, and close other subscribers such as RViz"
_RESTARTS = {  # by driver: how to restart the base, and how to restart the lidar and the camera
    "turtlebot4": (
        "Restart the Create 3's application from its web page",
        "Run turtlebot4-service-restart on the robot",
    ),
    "turtlebot3": ("Launch turtlebot3_bringup again on the robot", "Start its driver again on the robot"),
    "other": ("Restart the base's driver", "Start its driver again on the robot"),
}
_NOUNS = {"odom": "the odometry", "imu": "the gyro", "scan": "the scans", "camera": "the camera"}


def restart_advice(base: Base, stream: str) -> str:
    return _RESTARTS[base.ros.driver][stream in ("scan", "camera")]


def type_key(base: Base) -> str:
    """Return the key that sets the type of the base's commands."""
    return "ros.cmd_vel_type in its profile" if base.ros.cmd_vel_type else "ros.distro"


def _silence_advice(base: Base, stream: str) -> str:
    restart = restart_advice(base, stream)
    if not base.is_turtlebot4:
        return f"{restart}, in the robot's namespace, and check the topic's name in its profile"
    if stream == "camera":
        return f"It is off on the dock, and starts 30 s late on Jazzy. {restart} if it stays off"
    return f"The robot is probably docked. {UNDOCK}" if stream == "scan" else restart


def _on_its_clock(base: Base, stream: str) -> str:
    clocks = dict(base.clocks)
    others = [_NOUNS[each] for each in clocks if each != stream and clocks[each] == clocks[stream]]
    return others[0] if len(others) == 1 else "its quickest readings"


def stream_problem(sensors: Sensors, stream: str, now: float, timeout: float) -> str:
    """Check that a sensor is not silent, frozen or late. The arbiter handles gaps under `timeout` seconds."""
    timeout += READING_PERIOD
    path, silence = sensors.path(topics.SENSORS[stream]), now - sensors.last_received.get(stream, -math.inf)
    if silence > timeout:
        if now - max(sensors.last_received.values(), default=-math.inf) <= timeout:
            return f"nothing comes on {path}. {_silence_advice(sensors.base, stream)}"
        advice = "Discovery can take 30 s. After that, check its power, the network, ROS_DOMAIN_ID and ros.namespaces"
        return f"nothing comes on {path}, or from the robot at all. {advice}"
    reading, restart = sensors.usable.get(stream), restart_advice(sensors.base, stream)
    if reading is None or now - reading.stamp.t - sensors.lags[stream] > timeout:
        problem = "its stamps stand still or have gone back, or its readings repeat or make no sense"
        return f"{path} is frozen or garbled: {problem}. {restart} if it stays so"
    # One late reading is the arbiter's to judge.
    if now - sensors.last_on_time.get(stream, -math.inf) > timeout:
        lag = sensors.lags[stream]
        advice = (
            f"The robot's clock was set after its driver started. {restart}"
            if lag > CLOCK_STEPPED
            else REDUCE_TRAFFIC
        )
        return (
            f"{path} lags {max(0.5, round(lag)):g} s behind {_on_its_clock(sensors.base, stream)}. {advice}"
        )
    return ""


def frame_problem(sensors: Sensors, game: Game, robot: str) -> str:
    """Check the encoding and the size of the camera's frames."""
    camera, image = game.robots[robot].camera, sensors.usable.get("camera")
    if not isinstance(image, Image):
        return ""
    if image.encoding not in ("jpeg", "bgr8", "rgb8"):
        return f"its frames are {image.encoding}. Set the camera to send bgr8, rgb8 or JPEG"
    if (image.width, image.height) != (camera.image_width, camera.image_height):
        sizes = f"{image.width}x{image.height}, and the calibration is for {camera.image_width}x{camera.image_height}"
        return f"its frames are {sizes}. {calibration_advice(robot)}"
    return ""


def focal_length_problem(sensors: Sensors, game: Game, robot: str) -> str:
    """Check that a camera with no calibration is the nominal one, and that no calibration copies camera_info."""
    camera, info = game.robots[robot].camera, sensors.camera_info
    if info is None:
        return ""
    if game.section(robot).calibration is None:
        return camera_info_problem(sensors.base, camera, info, robot)
    if sensors.base.is_turtlebot4 and _is_copied(camera, info):
        problem = (
            f"its calibration copies the focal length of {info.focal_length:.0f} pixels from camera_info"
        )
        advice = calibration_advice(robot, "--overwrite")
        return f"{problem}, and a TurtleBot4's gives only 9/16 of the true one. {advice}"
    return ""


def camera_info_problem(base: Base, camera: Camera, info: Camera, robot: str) -> str:
    """Check that camera_info has this camera's focal length, or the wrong one that the stock driver gives."""
    share = reported_share(base, camera)
    if _agree(info, camera) or _agree(info, camera, share):
        return ""
    stock = f", or the {camera.focal_length * share:.0f} that a stock driver would tell" * base.is_turtlebot4
    problem = f"camera_info gives a focal length of {info.focal_length:.0f} pixels"
    return (
        f"{problem}, and not its calibration's {camera.focal_length:.0f}{stock}. {calibration_advice(robot)}"
    )


def calibration_advice(robot: str, *options: str) -> str:
    return f"Run `{' '.join(('wolfrabbit calibrate', *options))}`, and name its file in {robot}.calibration"


def reported_share(base: Base, camera: Camera) -> float:
    """Return the share of the true focal length that camera_info gives: 9/16 for a TurtleBot4's preview.

    The square preview is cut from the middle of a 16:9 frame, but the driver scales it as if it held the whole
    width.
    """
    return min(1.0, camera.image_width / camera.image_height * 9 / 16) if base.is_turtlebot4 else 1.0


def _is_copied(camera: Camera, info: Camera) -> bool:
    """Return whether a calibration copies a square preview's wrong camera_info. One with a pitch was measured."""
    measured, square = "pitch" in camera.model_fields_set, info.image_width == info.image_height
    return square and not measured and _agree(camera, info) and not _agree(info, hardware.camera())


def _agree(one: Camera, other: Camera, share: float = 1.0) -> bool:
    """Return whether the first focal length is `share` of the second, for frames of the same width."""
    ratio = (one.focal_length / one.image_width) / (other.focal_length / other.image_width)
    return abs(ratio / share - 1) <= FOCAL_TOLERANCE


def dock_problem(sensors: Sensors) -> str:
    return f"it is docked. {UNDOCK}" if sensors.docked else ""


def namespace_problem(sensors: Sensors, peers: dict[str, int]) -> str:
    if sensors.namespace.endswith(topics.BASE_NAMESPACE):
        robot = sensors.namespace.removesuffix(topics.BASE_NAMESPACE) or "/"
        return (
            f"{sensors.namespace} is not a robot, but its base's own topics. Give {robot} in ros.namespaces"
        )
    if peers.get(path := sensors.path(topics.ODOM), 0) > 1:
        return f"two robots publish {path}. Give each its own namespace, and stop any virtual ones"
    return ""
