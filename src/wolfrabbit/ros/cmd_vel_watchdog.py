"""Stops a base that has no timeout of its own, such as a TurtleBot3, when its commands cease.

Run it on the robot's own computer, beside the base's driver. It needs Python 3.10 or later, and only rclpy:

    python3 cmd_vel_watchdog.py --namespace /wolf

Whenever cmd_vel has been silent for 0.4 s, it sends zeros there. Commands do not pass through it, so if it dies the
game can still stop the robot. It reports on cmd_vel_watchdog, and wolfrabbit holds a robot whose report is missing.
"""

import argparse
import contextlib
import importlib
import json
import os
import signal
import threading
import time
from pathlib import Path
from typing import Any

import rclpy
from rclpy.qos import qos_profile_sensor_data
from rclpy.signals import SignalHandlerOptions

NAME = "cmd_vel_watchdog"  # of the node, and of its report's topic
SILENCE = 0.4  # seconds; the game's margins allow 0.5, which leaves 0.1 for a busy computer
POLL = 0.01
REPORT_PERIOD = 0.1
CHECK_PERIOD = 1.0  # seconds between looks for the driver
# How the names begin of nodes that subscribe to commands and drive nothing.
LISTENERS = (
    NAME,
    "wolfrabbit_visitor",
)


def runs_here(program: str, topic: str) -> bool:
    """Whether another process on this computer has that name. Linux keeps 15 characters of each.

    One that was started in a namespace which does not hold the topic is another robot's driver.
    """
    for path in Path("/proc").glob("[0-9]*/comm"):
        with contextlib.suppress(OSError):
            if path.read_bytes().strip() == program.encode()[:15] and path.parent.name != str(os.getpid()):
                words = path.with_name("cmdline").read_text(errors="replace").split("\0")
                spaces = [word.partition("__ns:=")[2].rstrip("/") for word in words if "__ns:=" in word]
                if not spaces or any(topic.startswith(f"{space}/") for space in spaces):
                    return True
    return False


class Watchdog:
    def __init__(self, node: Any, topic: str, kind: str) -> None:
        self.node, self.kind = node, f"geometry_msgs/msg/{kind}"
        self.zeros = getattr(importlib.import_module("geometry_msgs.msg"), kind)()
        self.text = importlib.import_module("std_msgs.msg").String
        self.publisher = node.create_publisher(type(self.zeros), topic, 1)
        self.reporter = node.create_publisher(self.text, NAME, 1)
        self.commands = node.create_subscription(type(self.zeros), topic, print, qos_profile_sensor_data)
        self.found = {"driver": False, "subscriber": False}
        self.stop_at = self.report_at = 0.0

    def step(self, now: float) -> None:
        """Stops the base if need be, and reports. One loop does both, so a watchdog that hangs falls silent."""
        with self.commands.handle:
            while self.commands.handle.take_message(self.commands.msg_type, True):
                self.stop_at = now + SILENCE
        if now >= self.stop_at:
            self.stop_at = now + SILENCE
            self.stop()
        if now >= self.report_at:
            self.report_at = now + REPORT_PERIOD
            report = {"topic": self.publisher.topic_name, "type": self.kind} | self.found
            self.reporter.publish(self.text(data=json.dumps(report)))

    def stop(self) -> None:
        if hasattr(self.zeros, "header"):
            self.zeros.header.stamp = self.node.get_clock().now().to_msg()
        self.publisher.publish(self.zeros)

    def look(self, driver: str) -> None:
        """Finds out whether the base's driver is on this computer, and whether it takes these zeros."""
        others = self.node.get_subscriptions_info_by_topic(self.publisher.topic_name)
        takes = any(
            each.topic_type == self.kind and not each.node_name.startswith(LISTENERS) for each in others
        )
        self.found = {"driver": runs_here(driver, self.publisher.topic_name), "subscriber": takes}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--namespace", default="/", help="the robot's")
    parser.add_argument("--topic", default="cmd_vel", help="under that namespace")
    usual = "Twist" if os.environ.get("ROS_DISTRO") == "humble" else "TwistStamped"
    parser.add_argument("--type", default=usual, choices=["Twist", "TwistStamped"])
    parser.add_argument(
        "--driver", default="turtlebot3_ros", help="the name of the process that drives the base"
    )
    options = parser.parse_args()

    # rclpy's would end DDS before the zeros.
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node(
        NAME, namespace=options.namespace, enable_rosout=False, start_parameter_services=False
    )
    watchdog, ended = Watchdog(node, options.topic, options.type), []
    for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(each, lambda *_: ended.append(True))

    def keep_looking() -> None:
        """In a thread of its own, since listing the processes of a busy computer must not delay a stop."""
        while not ended:
            watchdog.look(options.driver)
            time.sleep(CHECK_PERIOD)

    (looker := threading.Thread(target=keep_looking, daemon=True)).start()
    print(f"Watching {watchdog.publisher.topic_name} as {options.type}. Ctrl-C ends it.", flush=True)
    try:
        while not ended and looker.is_alive():
            watchdog.step(time.monotonic())
            time.sleep(POLL)
    finally:
        ended.append(True)
        watchdog.stop()
        looker.join()
        rclpy.shutdown()


if __name__ == "__main__":
    main()
