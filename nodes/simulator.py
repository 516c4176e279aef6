"""The robots' sensors and wheels. Named as a robot's stage, it plays the simulated ones beside the real ones."""

import math

from wolfrabbit.errors import BadInput
from wolfrabbit.loader import require_simulated
from wolfrabbit.messages import (
    Carrot,
    Command,
    Disc,
    Exposure,
    GameState,
    Pose,
    Stamp,
    Tick,
    Tracks,
    TrueBody,
    Truth,
)
from wolfrabbit.outputs import note_failure
from wolfrabbit.runtime.stage import Stage
from wolfrabbit.sim.engines import start_engine
from wolfrabbit.sim.faults import parse_faults
from wolfrabbit.sim.frame_counter import FrameCounter
from wolfrabbit.sim.rates import FULL, QUICK
from wolfrabbit.sim.trace import Trace
from wolfrabbit.sim.turtlebot import TurtleBot
from wolfrabbit.sim.visitors import Drop, Visitors
from wolfrabbit.world.game import OPPONENT

TALLY_STEPS, TRUTH_STEPS = 12, 2


class Operator(Stage):
    owns_clock = True

    def start(self) -> None:
        if self.setup.robot not in self.game.robots.keys() - self.game.real:
            require_simulated(self.game)
        run, node = self.setup.run, self.setup.graph[self.setup.node]
        names = [name for name in self.game.robots if name not in self.game.real]
        if absent := [name for name in names if f"{name}_odom" not in node.outputs]:
            problem = f"has a robot called {absent[0]}, and this dataflow has no stages for it"
            raise BadInput(f"{self.game.path}: {problem}. Use `wolfrabbit play`, which adds them.")
        self.tells_truth = "truth" in node.outputs
        # Only then are frames skipped to catch up. On its own clock the game slows instead.
        self.real_time = run.keeps_real_time(self.game)
        self.world = start_engine(self.game, self.rng, QUICK if run.camera == "quick" else FULL)
        self.robots = {
            n: TurtleBot(n, self.game, self.world, run.camera, self.rng.spawn(1)[0]) for n in names
        }
        for robot in self.robots.values():
            robot.faults = parse_faults(run.faults, self.game)
        self.trace = Trace(run.trace) if run.trace else None
        self.frames = FrameCounter()
        self.exposures: list[Exposure] = []
        self.origin: float | None = None  # the host's time when the world's was zero
        self.round, self.began = 0, 0.0
        self.poses: dict[str, Pose] = {}
        self.commands: dict[str, Command] = {}
        self.tracks: dict[str, Tracks] = {}

    def close(self) -> None:
        if self.trace:
            self.trace.close()

    def on_wheels(self, command: Command, sender: str) -> None:
        self.commands[sender] = command
        self.robots[sender].command(command)
        self.frames.answered(sender, command.stamp)

    def on_pose(self, pose: Pose, sender: str) -> None:
        self.poses[sender] = pose
        if sender not in self.robots and pose.finite and math.isfinite(pose.sigma):
            # A real robot stands where it believes that it is.
            self.world.bodies[sender].place = pose.at(self.now)

    def on_tracks(self, tracks: Tracks, sender: str) -> None:
        self.tracks[sender] = tracks

    def on_drop(self, drop: Drop) -> None:
        self.world.drop((drop.x, drop.y))

    def on_carrot(self, carrot: Carrot) -> None:
        for rabbit in self.game.team("rabbit"):
            self.robots[rabbit.name].carrot = carrot.point

    def on_standing(self, standing: GameState) -> None:
        if standing.round != self.round:
            self.round, self.began = standing.round, self.world.time
            for name, robot in self.robots.items():
                robot.round_began = self.began
                self.frames.begin(name, robot.readings["camera"])
            self.record()

    def on_tick(self, tick: Tick) -> None:
        if self.origin is None:
            self.origin = self.now
            for robot in self.robots.values():
                robot.origin = self.now
        step = self.world.rates.step
        while (behind := self.now - self.origin - self.world.time - step) > -step / 2:
            self.world.step()
            for robot in self.robots.values():
                wanted = self.frames.is_wanted(robot.name, frame := robot.readings["camera"] + 1)
                robot.step(0.0 if not self.real_time else behind if wanted else math.inf)
                if self.tells_truth and robot.readings["camera"] == frame:
                    self.exposures.append(Exposure(robot.name, frame, self.origin + self.world.time))
                for port, message in robot.arrivals(self.now):
                    self.send(f"{robot.name}_{port}", message)
            if self.world.steps % 2 == 0 and self.world.time > self.began:
                self.record()
            if self.tells_truth and self.world.steps % TRUTH_STEPS == 0:
                self.send("truth", self.truth(self.origin))
            if self.world.steps % TALLY_STEPS == 0:
                self.send("tally", self.frames.statistics(self.stamp(), self.world.contacts))
                self.send(
                    "visitors",
                    Visitors(self.stamp(), tuple(Disc(*v.at, v.radius) for v in self.world.visitors)),
                )

    def truth(self, origin: float) -> Truth:
        world, exposures, self.exposures = self.world, tuple(self.exposures), []
        bodies = tuple(TrueBody(name, body.place, body.v, body.w) for name, body in world.bodies.items())
        touching = tuple(name for name, body in world.bodies.items() if body.touching is not None)
        return Truth(Stamp(self.now, "truth", world.steps, origin + world.time), bodies, exposures, touching)

    def record(self) -> None:
        """Writes the trace's rows. In a live game, a full disk ends the trace and the game goes on."""
        if self.trace and self.round and self.origin is not None:
            try:
                self.write_rows(self.trace, self.origin)
            except OSError as error:
                note_failure(self.setup.run.write_errors, self.trace.path, error)
                if not self.setup.run.owner:
                    raise
                self.close()
                self.trace = None

    def write_rows(self, trace: Trace, origin: float) -> None:
        number, t = self.setup.run.earlier_rounds + self.round, self.world.time
        for name, body in self.world.bodies.items():
            if (pose := self.poses.get(name)) and (command := self.commands.get(name)):
                estimate, tracks = pose.at(t + origin), self.tracks.get(name)
                track = (
                    tracks.nearest(OPPONENT[self.game.robots[name].role], estimate.point) if tracks else None
                )
                trace.row(
                    number, t - self.began, name, body, estimate, command, track.point if track else None
                )
