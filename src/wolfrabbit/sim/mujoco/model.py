"""A game's MuJoCo model: the user's scene, with the room and the robots added to it."""

import logging
from collections.abc import Mapping

import mujoco

from wolfrabbit.documents import read_bytes
from wolfrabbit.errors import BadInput
from wolfrabbit.hardware import Base
from wolfrabbit.sim.mujoco.robot import add_art, add_robot
from wolfrabbit.sim.mujoco.room import add_room
from wolfrabbit.vision.model import art_path
from wolfrabbit.world.game import Game
from wolfrabbit.world.gamefile import ROLES

TIME_STEP = 1 / 120  # seconds, at most


def build_spec(game: Game, bases: Mapping[str, Base], time_step: float) -> mujoco.MjSpec:
    """`bases` are the robots' as they really are."""
    mujoco.set_mju_user_warning(logging.warning)  # or MuJoCo writes a log in the current folder
    spec = _read_scene(game)
    spec.option.timestep = time_step
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC  # so that a tyre grips the same in every direction
    spec.compiler.inertiafromgeom = mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_AUTO
    spec.compiler.fusestatic = spec.compiler.discardvisual = False
    quality = spec.visual.quality  # MuJoCo's defaults take a computer with no GPU up to five times as long
    quality.offsamples, quality.shadowsize, quality.numslices, quality.numstacks = 0, 1024, 16, 4
    add_room(spec, game)
    for role in ROLES:
        add_art(spec, role, art_path(game.model, role))
    for name, base in bases.items():
        add_robot(spec, name, game.robots[name].role, base)
    return spec


def _read_scene(game: Game) -> mujoco.MjSpec:
    """An empty model, with the scene attached so that its defaults do not reach the robots or the walls."""
    spec = mujoco.MjSpec()
    if path := game.scene:
        read_bytes(path, "scene, in MJCF")
        try:
            scene = mujoco.MjSpec.from_file(str(path))
            scene.copy().compile()
            spec.visual.headlight = scene.visual.headlight
            spec.attach(scene, prefix="scene/", frame=spec.worldbody.add_frame())
        except ValueError as error:
            problem = " ".join(str(error).split()).rstrip(".")
            raise BadInput(
                f"{path}: MuJoCo cannot load it: {problem}. Mend it, or remove simulator.scene."
            ) from None
    return spec
