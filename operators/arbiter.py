"""Decides what the wheels may do. It is also the robot's only end of the referee's link."""

import math

from wolfrabbit.link import seal
from wolfrabbit.messages import (
    Chassis,
    Command,
    Cue,
    Fence,
    Heartbeat,
    Liveness,
    Pose,
    Report,
    Scan,
    Sightings,
    Teammate,
    Tick,
    Track,
    Tracks,
)
from wolfrabbit.runtime.stage import Stage
from wolfrabbit.safety.arbiter import STILL, Arbiter

QUIET = 0.045  # with no command for this long, a tick decides instead
CUE_PERIOD = 0.2  # a cue is a state, repeated in case one is lost
TEAM_PERIOD = 0.075  # and on every other tick if it has news of teammates


class Operator(Stage):
    def start(self) -> None:
        self.arbiter = Arbiter(self.game, self.setup.robot, self.rng, calibrating=self.setup.run.calibrating)
        self.drive = STILL
        self.teammates = {each.name for each in self.game.team(self.arbiter.robot.role)} - {self.setup.robot}
        self.tracks: tuple[Track, ...] | None = () if self.teammates else None
        self.cue: tuple[object, ...] = ()
        self.decided = self.cued = -math.inf

    def on_pose(self, pose: Pose) -> None:
        self.arbiter.take_pose(pose)
        if self.arbiter.must_stop(self.now) and any(self.drive[:2]):
            self.decide()

    def on_fence(self, fence: Fence) -> None:
        self.arbiter.fence = fence

    def on_scan(self, scan: Scan) -> None:
        self.arbiter.take_scan(scan, self.now)

    def on_sightings(self, seen: Sightings) -> None:
        self.arbiter.take_sightings(seen, self.now)

    def on_tracks(self, tracks: Tracks) -> None:
        """Keeps the tracks, to pass on to teammates. A robot with no teammates is not given them."""
        self.tracks = tracks.tracks

    def on_chassis(self, chassis: Chassis) -> None:
        self.arbiter.take_chassis(chassis)

    def on_manual(self, command: Command) -> None:
        self.arbiter.manual = command

    def on_liveness(self, liveness: Liveness) -> None:
        self.arbiter.liveness = liveness

    def on_command(self, command: Command) -> None:
        self.arbiter.take_command(command)
        self.decide()

    def on_heartbeat(self, heartbeat: Heartbeat) -> None:
        self.arbiter.take_heartbeat(heartbeat, self.now)
        if self.arbiter.must_stop(self.now) and any(self.drive[:2]):
            self.decide()

    def on_tick(self, tick: Tick) -> None:
        if self.now - self.decided > QUIET:
            self.decide()
        self.send_cue()
        self.send_report()

    @property
    def state(self) -> str:
        return self.arbiter.command.state if self.arbiter.command else "stopped"

    def decide(self) -> None:
        self.decided = self.now
        v, w, layer, reason = self.drive = self.arbiter.decide(self.now)
        self.send("wheels", Command(self.stamp(), v, w, self.state, layer, reason))

    def send_cue(self) -> None:
        lease = self.arbiter.lease
        mode = None if self.arbiter.stop else lease.mode(self.now)
        home = lease.home if mode == "home" else None
        cue = self.arbiter.round, mode == "play", home
        if cue == self.cue and self.now - self.cued <= (TEAM_PERIOD if self.teammates else CUE_PERIOD):
            return
        self.cue, self.cued = cue, self.now
        bodies, pose = lease.others(self.now), self.arbiter.pose
        places = [body.place for body in bodies.values()] if home else []  # opponents' never during play
        places.sort(key=lambda place: place.distance(pose.place.point) if pose else 0.0)
        teammates = tuple(
            Teammate(name, body.place, body.v, state, tracks, body.age)
            for name, state, tracks in lease.shared
            if name in self.teammates and (body := bodies.get(name))
        )
        self.send("cue", Cue(self.stamp(), *cue, places[0] if places else None, tuple(places[1:]), teammates))

    def send_report(self) -> None:
        arbiter, lease = self.arbiter, self.arbiter.lease
        counter = lease.counter(self.now)
        body, apart = arbiter.body(self.now)
        report = Report(
            self.stamp(),
            epoch=counter if lease.epoch is None else lease.epoch,
            counter=counter,
            checksum=0,
            robot=self.setup.robot,
            echo=lease.referee.echo(self.now),
            acknowledged=lease.acknowledged,
            round=arbiter.round,
            body=body,
            resting=arbiter.resting(self.now),
            battery=arbiter.chassis.battery if arbiter.chassis else -1.0,
            state=self.state,
            layer=self.drive.layer,
            ready=arbiter.ready,
            hold=arbiter.hold,
            stop=arbiter.stop,
            forfeit=arbiter.forfeit,
            late=arbiter.late,
            apart=apart,
            tracks=self.tracks,
        )
        self.send("report", seal(report))
