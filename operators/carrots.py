"""Grows one carrot at a time, for the overlay to draw and the referee to count."""

import math

from wolfrabbit.geometry import Place
from wolfrabbit.messages import Carrot, Clutter, GameState
from wolfrabbit.refereeing.carrots import CarrotSpawner
from wolfrabbit.runtime.stage import Stage

PERIOD = 0.5  # the carrot is a state, repeated in case one message is lost


class Operator(Stage):
    def start(self) -> None:
        self.round, self.spawner = 0, CarrotSpawner(self.game, self.rng)
        self.told: tuple[object, ...] = ()
        self.told_at = -math.inf
        self.places: dict[str, Place] = {}

    def on_clutter(self, clutter: Clutter, sender: str) -> None:
        self.spawner.take_clutter(clutter, self.places.values())

    def on_standing(self, standing: GameState) -> None:
        if standing.round != self.round:
            self.round = standing.round
            self.spawner = CarrotSpawner(self.game, self.setup.rng(self.round))
        spawner = self.spawner
        self.places = {name: place for name, place, *_ in standing.players if place}
        rabbits = {name: place for name, place in self.places.items() if name in spawner.scores}
        if standing.playing and rabbits:
            spawner.update(standing.clock, rabbits)
        point = None if standing.phase == "reset" else spawner.carrot
        news = self.round, point, spawner.eaten, tuple(spawner.scores.values())
        if news != self.told or self.now - self.told_at > PERIOD:
            self.told, self.told_at = news, self.now
            self.send("carrot", Carrot(self.stamp(), *news))
