"""Builds a robot from its profile: a rigid body on two driven wheels and a caster, with a marker on top."""

from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from wolfrabbit.hardware import Base, marker
from wolfrabbit.sim.mujoco.parts import INTANGIBLE, PREFIX, UNSEEN
from wolfrabbit.vision.picture import read_pixels
from wolfrabbit.vision.targets import SKIRT

SIDES = {"left": 1, "right": -1}
WHEEL_RADIUS = 0.015, 0.036  # the least, for wheels at the very edge of a body, and a Create 3's
CLEARANCE, DECK = 0.016, 0.09  # the heights of the shell's bottom and top. It drives over what is lower
CASTER_RADIUS, CASTER_REACH = 0.025, 0.73  # metres, and its distance from the axle as a share of the radius
# Metres between the floor and the skid at the back. With less, a threshold under the caster would lift the wheels.
ROCKING = 0.011
# The centre of mass: ahead of the axle as a share of the radius, and up as one of the height.
BALANCE = 0.15, 0.25
WHEEL_SHARE = 0.03  # of the mass, in each wheel
GEARING = 0.5  # a motor's inertia at its rim, as a share of the robot's mass
MOTOR_LAG = 0.015  # seconds in which the motors close most of an error in speed
MOTOR_PUSH = 7.5  # the m/s^2 at which the motors stall. On a floor that grips less, the wheels spin first
SHELL_FRICTION = 0.3
MAST_RADIUS = 0.008
PLASTIC, PAPER = (0.16, 0.16, 0.17, 1.0), (0.92, 0.92, 0.92, 1.0)


def part_name(robot: str, part: str) -> str:
    return f"{PREFIX}{robot}/{part}"


def wheel_radius(base: Base) -> float:
    return float(np.clip(base.radius - base.track / 2, *WHEEL_RADIUS))


def add_art(spec: mujoco.MjSpec, role: str, art: Path) -> None:
    """Adds the material and the mesh that all of one role's markers share."""
    name, size, pixels = f"{PREFIX}{role}", marker(), read_pixels(art)[..., ::-1]
    texture = spec.add_texture(
        name=name, type=mujoco.mjtTexture.mjTEXTURE_2D, height=len(pixels), width=pixels.shape[1], nchannel=3
    )
    texture.data = pixels.tobytes()
    spec.add_material(name=name, specular=0).textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = name
    ring = np.array([(1, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)]) * size.width / 2
    corners = (0, 1), (1, 1), (1, 0), (0, 0)  # of a face, as shares of its picture: rightwards and downwards
    spec.add_mesh(
        name=name,
        uservert=np.ravel([(*ring[i + u], (1 - v) * size.height) for i in range(4) for u, v in corners]),
        usertexcoord=np.ravel(corners * 4),
        userface=[4 * i + corner for i in range(4) for corner in (0, 1, 2, 0, 2, 3)],
        inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
    )


def add_robot(spec: mujoco.MjSpec, name: str, role: str, base: Base) -> None:
    """Adds a robot to the model. Its frame is on the floor, under the middle of its axle."""
    mass = base.mass * (1 - 2 * WHEEL_SHARE)
    body = spec.worldbody.add_body(
        name=part_name(name, "body"),
        explicitinertial=True,
        mass=mass,
        ipos=(BALANCE[0] * base.radius, 0, BALANCE[1] * max(base.height, 2 * DECK)),
        inertia=np.full(3, mass * base.radius**2 / 2),
    )
    body.add_freejoint(name=part_name(name, "body"))
    _add_cylinder(body, 0, 0, base.radius, CLEARANCE, DECK, name=part_name(name, "shell"))
    # The lidar's rays leave from inside its head, which is a body of its own so that they can ignore it.
    head = body.add_body(name=part_name(name, "lidar"))
    for part in base.uprights:
        _add_cylinder(
            head if part.holds(base.lidar) else body, part.x, part.y, part.radius, part.bottom, part.top
        )
    if mast := base.mast:
        _add_cylinder(body, mast.x, mast.y, MAST_RADIUS, mast.z, marker().bottom)
    _add_marker(body.add_body(name=part_name(name, "marker")), role)
    for way, lift in (1, 0.0), (-1, ROCKING):
        position = way * CASTER_REACH * base.radius, 0, CASTER_RADIUS + lift
        body.add_geom(size=(CASTER_RADIUS, 0, 0), pos=position, condim=1, priority=2, **UNSEEN)
    for side, way in SIDES.items():
        _add_wheel(spec, body, part_name(name, side), way * base.track / 2, base)


def _add_cylinder(
    body: mujoco.MjsBody, x: float, y: float, radius: float, bottom: float, top: float, **more: Any
) -> None:
    size, position = (radius, (top - bottom) / 2, 0), (x, y, (top + bottom) / 2)
    _add_solid(body, type=mujoco.mjtGeom.mjGEOM_CYLINDER, size=size, pos=position, rgba=PLASTIC, **more)


def _add_solid(body: mujoco.MjsBody, **geom: Any) -> None:
    body.add_geom(density=0, friction=(SHELL_FRICTION, 0, 0), priority=2, **geom)


def _add_marker(body: mujoco.MjsBody, role: str) -> None:
    """The printed faces, round a paper box that is a little thinner."""
    size, art = marker(), f"{PREFIX}{role}"
    half, height = size.width / 2 - 0.001, size.height + SKIRT
    middle = 0, 0, size.bottom + size.height - height / 2
    _add_solid(body, type=mujoco.mjtGeom.mjGEOM_BOX, size=(half, half, height / 2), pos=middle, rgba=PAPER)
    body.add_geom(
        type=mujoco.mjtGeom.mjGEOM_MESH,
        meshname=art,
        material=art,
        pos=(0, 0, size.bottom),
        density=0,
        **INTANGIBLE,
    )


def _add_wheel(spec: mujoco.MjSpec, body: mujoco.MjsBody, name: str, y: float, base: Base) -> None:
    """A ball, since a tyre meets the floor at one spot. Its motor's control is the rim's speed in m/s."""
    radius = wheel_radius(base)
    wheel = body.add_body(name=name, pos=(0, y, radius))
    wheel.add_joint(name=name, axis=(0, 1, 0), armature=GEARING * base.mass * radius**2)
    wheel.add_geom(size=(radius, 0, 0), mass=WHEEL_SHARE * base.mass, friction=(0, 0, 0), **UNSEEN)
    push = MOTOR_PUSH * base.mass / 2
    motor = spec.add_actuator(
        name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT, forcerange=(-push, push)
    )
    motor.gear[0] = radius
    motor.set_to_velocity(kv=(GEARING + 0.5) * base.mass / MOTOR_LAG)
