"""A game as a GIF or an MP4: the arena from above, and what each robot's detector makes of its camera."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from wolfrabbit import messages
from wolfrabbit.messages import GameState, Message
from wolfrabbit.outputs import write_picture
from wolfrabbit.status_text import score
from wolfrabbit.vision.frames import pixels
from wolfrabbit.vision.video import mp4_file
from wolfrabbit.world.game import Game
from wolfrabbit.world.plan_view import COLOURS, FINE, INK, PlanView

RATE = 10  # pictures a second, which is how often the referee tells how things stand
GIF_SPEED = 4.0  # times real time
MAX_GIF = 900  # pictures; a GIF is made in memory
TRAIL = 12.0  # seconds
VIEW, BAR = 220, 28  # pixels
STANDING, CARROT = "referee/standing", "carrots/carrot"

AddPictures = Callable[[Iterable[Image.Image]], None]


class Film:
    """Give `see` each message on `topics`. Robots are drawn where they believed themselves to be."""

    def __init__(self, game: Game, inputs: Mapping[str, Mapping[str, str]], speed: float) -> None:
        self.game, self.speed, self.plan = game, speed, PlanView(game, 2 * VIEW + 60)
        self.font = ImageFont.load_default(15)
        self._views = {
            robot: (inputs[f"{robot}.detector"]["image"], f"{robot}.detector/boxes")
            for robot in game.robots
            if "image" in inputs.get(f"{robot}.detector", ())
        }
        self.topics = [STANDING, CARROT, *(topic for view in self._views.values() for topic in view)]
        self._latest: dict[str, Any] = {}
        self._trails: dict[str, deque[tuple[float, float]]] = {}
        self._due: float | None = None
        self._over = False

    def see(self, t: float, topic: str, message: Message) -> list[Image.Image]:
        """The pictures that have fallen due."""
        self._latest[topic] = message
        if not isinstance(message, GameState):
            return []
        if not message.round:  # another game is starting
            self._due, self._trails, self._over = None, {}, False
            return []
        for name, place, *_ in message.players:
            if place:
                trail = self._trails.setdefault(name, deque(maxlen=round(TRAIL * RATE)))
                trail.append(self.plan.pixel(place.point))
        period, due = self.speed / RATE, t if self._due is None else self._due
        count = max(math.floor((t + 0.5 / RATE - due) / period) + 1, message.over and not self._over)
        self._due, self._over = due + count * period, message.over
        return [self._compose(message)] * min(count, MAX_GIF) if count else []

    def _compose(self, standing: GameState) -> Image.Image:
        plan, canvas = self.plan, self.plan.canvas()
        draw = ImageDraw.Draw(canvas, "RGBA")
        if CARROT in self._latest and (carrot := self._latest[CARROT].point):
            plan.carrot(canvas, carrot)
        for name, place, state, *_ in standing.players:
            if place is None:
                continue
            robot = self.game.robots[name]
            half, colour = robot.camera.field_of_view / 2, COLOURS[robot.role]
            sight = [place.to_world(math.cos(half * i / 4), math.sin(half * i / 4)) for i in range(-4, 5)]
            draw.polygon([plan.pixel(point) for point in (place.point, *sight)], colour + "28")
            draw.line(list(self._trails[name]), colour + "90", 2 * FINE)
            plan.robot(canvas, name, place, f"{name}: {state}")
        above = plan.finish(canvas)
        views = [self._view(robot, *map(self._latest.get, topics)) for robot, topics in self._views.items()]
        width, height = (
            above.width + VIEW * math.ceil(len(views) / 2),
            max(above.height, 2 * VIEW * bool(views)),
        )
        picture = Image.new("RGB", (width + width % 2, height + height % 2 + BAR), INK)  # even, for video
        picture.paste(above, (0, BAR + (height - above.height) // 2))
        for i, view in enumerate(views):
            picture.paste(view, (above.width + i // 2 * VIEW, BAR + i % 2 * VIEW))
        words = [standing.phase.upper(), f"{standing.clock:.0f} s", score(asdict(standing))]
        words += [f"({self.speed:.3g}x speed)"] * (self.speed != 1)
        ImageDraw.Draw(picture).text((10, BAR / 2), "    ".join(words), "white", self.font, "lm")
        return picture

    def _view(self, robot: str, image: Any, boxes: Any) -> Image.Image:
        """A frame that was not recorded is black, and still shows its boxes."""
        camera = self.game.robots[robot].camera
        frame = pixels(image, camera) if isinstance(image, messages.Image) else None
        view = Image.new("RGB", (1, 1)) if frame is None else Image.fromarray(frame[..., ::-1])
        view = view.resize((VIEW, VIEW))
        across, down = VIEW / camera.image_width, VIEW / camera.image_height
        draw = ImageDraw.Draw(view)
        text = partial(draw.text, fill="white", font=self.font, stroke_width=2, stroke_fill=INK)
        for label, _, x1, y1, x2, y2 in boxes.boxes if boxes else ():
            edges = x1 * across - 2, y1 * down - 2, x2 * across + 2, y2 * down + 2
            draw.rectangle(edges, None, COLOURS.get(label, "white"), 2)
            text(((x1 + x2) / 2 * across, y2 * down + 4), label, anchor="ma")
        text((6, VIEW - 6), f"{robot}'s camera", anchor="ld")
        return view


@contextmanager
def gif_file(path: Path) -> Iterator[AddPictures]:
    """Writes the last MAX_GIF pictures that are added. With no pictures, no file is written."""
    kept: deque[Image.Image] = deque(maxlen=MAX_GIF)
    yield lambda pictures: kept.extend(each.quantize(128, Image.Quantize.FASTOCTREE) for each in pictures)
    if kept:
        first, *rest = kept
        lasting = [1000 // RATE] * len(rest) + [2000]
        write_picture(path, first, save_all=True, append_images=rest, duration=lasting, loop=0)


@contextmanager
def film_file(path: Path) -> Iterator[AddPictures]:
    """A GIF or an MP4, as the name says."""
    if path.suffix.lower() == ".gif":
        with gif_file(path) as add:
            yield add
        return
    with mp4_file(path, RATE) as add_frame:

        def add_frames(pictures: Iterable[Image.Image]) -> None:
            for picture in pictures:
                add_frame(np.asarray(cv2.cvtColor(np.asarray(picture), cv2.COLOR_RGB2BGR), np.uint8))

        yield add_frames
