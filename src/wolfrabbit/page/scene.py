"""The latest messages of a game, as the parts of a page. A part is made again only when its messages change."""

import io
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import PIL.Image

from wolfrabbit.estimation.pose_buffer import PoseBuffer
from wolfrabbit.link import LEASE
from wolfrabbit.messages import (
    Boxes,
    Command,
    Decision,
    GameState,
    Image,
    Player,
    Pose,
    Report,
    Route,
    Scan,
    Track,
    Tracks,
    Truth,
)
from wolfrabbit.page.captions import LIMITERS, caption
from wolfrabbit.page.inbox import Inbox
from wolfrabbit.page.shapes import PartCache, as_json, flat
from wolfrabbit.page.wiring import stream_of
from wolfrabbit.sim.visitors import Visitors
from wolfrabbit.world.arena import SIGHT
from wolfrabbit.world.game import Game, Robot
from wolfrabbit.world.margins import SOFT

SAME_TRACK = 0.15  # metres within which what a strategy was given is the tracker's belief


class SceneEncoder:
    def __init__(self, game: Game) -> None:
        self.game, self._cache = game, PartCache()

    def parts(self, inbox: Inbox, flood: str | None, *, complete: bool = True) -> dict[str, bytes]:
        """`flood` names a robot. Unless the messages are `complete`, a missing report is no sign of a lost link."""
        parts: dict[str, bytes] = {}

        def add(name: str, make: Callable[..., object], *given: Any) -> None:
            parts[name] = self._cache.part(name, make, *given)

        standing, truth, standings = inbox.get("standing"), inbox.get("truth"), inbox.history("standing")
        ends = standings[:1] + standings[-1:]
        add("carrot", lambda carrot: carrot and carrot.point, inbox.get("carrot"))
        add("visitors", self._visitors, inbox.get("visitors"))
        parts["timing"] = as_json(_timing(inbox))
        for name, robot in self.game.robots.items():
            streams = "pose", "wheels", "manual", "decision", "goal", "report", "tracks", "route", "scan"
            pose, wheels, manual, decision, goal, report, tracks, route, scan = (
                inbox.get(f"{name}_{stream}") for stream in streams
            )
            player = _player(standing, name)
            doing = _doing(robot, player, wheels, manual, decision, standing)
            follows_route = doing and doing["follows"] and (goal is None or goal.target)
            add(f"{name}.body", partial(_body, name), player, pose, wheels, truth)
            parts[f"{name}.doing"] = as_json(doing)
            add(f"{name}.link", _link, report, player, complete)
            add(f"{name}.trail", partial(_trail, name, standings), *ends)
            add(f"{name}.beliefs", _beliefs, tracks, decision)
            add(f"{name}.notes", _notes, decision)
            add(f"{name}.route", _route, route if follows_route else None)
            add(f"{name}.scan", partial(_points, robot), scan, scan and _pose_at(inbox, name, scan))
            add(f"{name}.image", _picture, inbox.get(f"{name}_image"))
            add(f"{name}.boxes", _boxes, inbox.get(f"{name}_boxes"))
            if name == flood:
                add(f"{name}.places", lambda grid: [grid.spacing, flat(grid.points)], robot.grid)
                add(f"{name}.flood", partial(_flood, robot), route if follows_route else None)
        return parts

    def _visitors(self, visitors: Visitors | None) -> object:
        """Each disc, with the names of the robots whose starts it blocks."""

        def blocked(x: float, y: float, radius: float) -> list[str]:
            return [
                name
                for name, robot in self.game.robots.items()
                if "game" in robot.layers and robot.start.distance((x, y)) < radius + robot.base.radius + SOFT
            ]

        return [[*disc, blocked(*disc)] for disc in (visitors.discs if visitors else ())]


def _player(standing: GameState | None, name: str) -> Player | None:
    return next((each for each in standing.players if each.robot == name), None) if standing else None


def _timing(inbox: Inbox) -> object:
    """Each stage's mean milliseconds for one input, over its recent pulses."""
    times = {}
    for port in inbox.ports:
        if stream_of(port) == "pulse" and (pulses := inbox.history(port)):
            first, last = pulses[0], pulses[-1]
            if last.handled > first.handled and last.busy > first.busy:
                mean = (last.busy - first.busy) / (last.handled - first.handled)
                times[port.removesuffix("_pulse")] = round(1e3 * mean, 2)
    return times


def _body(
    name: str, player: Player | None, pose: Pose | None, wheels: Command | None, truth: Truth | None
) -> object:
    """Beside the referee of a game across machines, there is only the `player`."""
    body: dict[str, Any] = {"place": player and player.place and flat(player.place)}
    if player:
        body |= {"battery": round(player.battery, 2), "carrots": player.carrots}
    if pose := pose if pose and pose.finite else None:
        body |= {"place": flat(pose.at(wheels.stamp.t) if wheels else pose.place), "speed": round(pose.v, 2)}
    if truth and (true := next((each.place for each in truth.bodies if each.robot == name), None)):
        error = pose and round(true.distance(pose.at(truth.stamp.sensed).point), 3)
        body |= {"truth": flat(true), "error": error}
    return body


def _doing(
    robot: Robot,
    player: Player | None,
    wheels: Command | None,
    manual: Command | None,
    decision: Decision | None,
    standing: GameState | None,
) -> dict[str, Any] | None:
    if wheels is None and player and standing:
        wheels = Command(standing.stamp, 0.0, 0.0, player.state, player.layer)
    if wheels is None:
        return None
    doing, reason = caption(robot, wheels, manual, decision, standing)
    follows = doing in (wheels.state, "going home") and wheels.layer in ("game", *LIMITERS)
    cooldown = round(decision.cooldown, 1) if decision else 0.0
    return {"doing": doing, "reason": reason, "layer": wheels.layer, "follows": follows, "cooldown": cooldown}


def _link(report: Report | None, player: Player | None, complete: bool) -> object:
    """Whether the link is good, or None if that is not known, as before the robot first hears the referee."""
    if report:
        return report.echo and report.echo.held <= LEASE
    return False if player and complete else None


def _trail(name: str, standings: list[GameState], *_: GameState) -> object:
    players = (_player(each, name) for each in standings if each.round == standings[-1].round)
    return flat([player.place.point for player in players if player and player.place])


def _beliefs(tracks: Tracks | None, decision: Decision | None) -> object:
    """The tracker's tracks, of which the strategy may have been "denied" some, and any others that it was "given"."""
    believed = tracks.tracks if tracks else ()
    # A decision that is older than the tracks says nothing of them, unless a cooldown hides them all.
    is_current = decision and (decision.cooldown or not tracks or decision.stamp.t >= tracks.stamp.t)
    given = decision.given.tracks if is_current and decision and decision.given else believed
    kinds = [(track, "shared" if _is_among(track, given) else "denied") for track in believed]
    kinds += [(track, "given") for track in given if not _is_among(track, believed)]
    return [[track.label, *flat([track.x, track.y, track.sigma]), kind] for track, kind in kinds]


def _is_among(track: Track, others: tuple[Track, ...]) -> bool:
    return any(
        each.label == track.label and math.dist(each.point, track.point) < SAME_TRACK for each in others
    )


def _notes(decision: Decision | None) -> object:
    """What a strategy has logged and drawn."""
    return decision and {
        "values": [
            [name, text if number is None else f"{number:.4g}"] for name, number, text in decision.values
        ],
        "drawings": [[kind, flat(points), text, colour] for kind, points, text, colour in decision.drawings],
        "truncated": decision.truncated,
    }


def _pose_at(inbox: Inbox, name: str, scan: Scan) -> Pose | None:
    """The last pose before the scan came, so that its points stay where they are."""
    poses = inbox.history(f"{name}_pose")
    return next((pose for pose in reversed(poses) if pose.stamp.t <= scan.stamp.t), None)


def _points(robot: Robot, scan: Scan | None, pose: Pose | None) -> object:
    if not (scan and pose and pose.finite and scan.is_valid()):
        return None
    trail = PoseBuffer()
    for t in (scan.stamp.sensed - scan.duration - 0.1, scan.stamp.sensed + 2 * scan.duration):
        trail.add(t, pose.at(t), pose.v, pose.w)
    return flat(np.transpose(trail.points(scan, robot.base.lidar, SIGHT, pose.sweep))[::2])


def _flood(robot: Robot, route: Route | None) -> object:
    """The planner's flood from the route's end, run again here on the map alone."""
    from wolfrabbit.world.flood import Flood  # brings scipy, so only for a page that asks

    if route is None:
        return None
    grid, end = robot.grid, (route.x[-1], route.y[-1])
    return Flood(grid.steps(), [grid.nearest(end)]).cost.round(1).tolist()


def _route(route: Route | None) -> object:
    return route and {"points": flat(np.column_stack([route.x, route.y])), "reachable": route.reachable}


def _boxes(boxes: Boxes | None) -> object:
    return boxes and [[box.label, *flat(box[1:])] for box in boxes.boxes]


def _picture(image: object) -> object:
    """Returns a frame as JPEG, to be sent in base64. A recording may hold only a frame's fingerprint."""
    if not isinstance(image, Image):
        return None
    if image.encoding == "jpeg":
        return image.data
    if image.encoding not in ("bgr8", "rgb8") or len(image.data) != 3 * image.width * image.height:
        return None
    picture = PIL.Image.frombytes(
        "RGB", (image.width, image.height), image.data, "raw", image.encoding[:3].upper()
    )
    picture.save(jpeg := io.BytesIO(), "JPEG", quality=85)
    return jpeg.getvalue()
