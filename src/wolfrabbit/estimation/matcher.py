"""Scan matching: fit lidar points to walls."""

import cmath
import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dsyev
from scipy.ndimage import distance_transform_edt

from wolfrabbit.estimation.observability import CROSSING, SCALES, Observability, observability
from wolfrabbit.estimation.scan_points import CORNER, NOISE, ON_MAP, Pairs, ScanPoints
from wolfrabbit.estimation.symmetric import Matrix, inverse, times
from wolfrabbit.geometry import Floats, Indices, Mask, Place, Vectors, largest
from wolfrabbit.world.arena import SIGHT, Arena
from wolfrabbit.world.walls import Walls

CELL = 0.025
CAPTURE = 0.35  # a point is paired only with a wall this close
INDEPENDENT = 25  # neighbouring points share the map's errors, so a scan counts as only this many points
# The squared residuals of a good fit, over the noise's variance. A looser fit, as to a SLAM map, counts for less.
GOOD_FIT = 0.25
SURFACE = np.ones(5)  # the neighbouring points whose median says how far a surface is from its wall
ITERATIONS = 8
CONVERGED = 0.002  # metres and radians: a fit ends after a step this small
PIECE = 0.3  # metres of wall that share one number
STRIP = 32  # rows of the table that are filled at once
NO_WALL = 0.0, 0.0, -1e3, -1.0  # a line that every point is far from


class Fit(NamedTuple):
    place: Place
    observability: Observability
    pairs: Pairs

    @property
    def share(self) -> float:
        return self.pairs.share


class Matcher:
    """Fits scans to walls. A subclass says which wall each point belongs to."""

    crossing = CROSSING["polygon"]

    def lines(self, place: Place, points: Vectors) -> Floats:
        """The wall of each point in the map frame, seen from `place`.

        A row is nx, ny, c and the number of the piece of wall, for the line nx x + ny y = c.
        """
        raise NotImplementedError

    def pair(self, place: Place, points: ScanPoints) -> Pairs:
        x, y, yaw = place
        rotation = cmath.rect(1.0, yaw)
        lines = self.lines(place, points.pulled_back * rotation + complex(x, y))
        return Pairs(points, points.vectors * rotation, lines, x, y)

    def fit(self, guess: Place, covariance: Floats, points: ScanPoints, furniture: float = math.inf) -> Fit:
        """Gauss-Newton from the guess, with Geman-McClure weights so that clutter has no pull.

        If `furniture` is given, a surface gets no weight if it is that many metres in front of its wall, or
        runs across it. If the guess is itself that far out, the returns behind the opposite wall pull it back.
        """
        points, spread = points.sample(), covariance.tolist()
        variance = np.square(NOISE + points.range_noise)
        # The weights allow for the error of the guess, and for a third as much of it at each later iteration.
        guess_variance = spread[0][0] + spread[1][1] + spread[2][2] * np.square(points.ranges)
        iterations_needed = math.log(largest(guess_variance) / largest(variance), 3)
        prior = inverse(spread)
        place, pairs = guess, self.pair(guess, points)
        precision = (_on_walls(pairs, furniture) if furniture < math.inf else 1.0) / variance
        rows = np.empty((4, len(points)))
        jacobian = rows[:3]
        for iteration in range(ITERATIONS):
            if iteration:
                pairs = self.pair(place, points)
                guess_variance /= 3.0
            residuals, normals, relative = pairs.residuals, pairs.normals, pairs.relative
            squares, tolerance = np.square(residuals), variance + guess_variance
            weight = precision * np.square(tolerance / (tolerance + 0.25 * squares))
            # A point in the far half of a thick wall says nothing. One right behind it is pulled back.
            if largest(relative.real) >= 0.0:
                weight[(relative.real >= 0.0) & (residuals <= 0.0)] = 0.0
            rows[0], rows[1], rows[2], rows[3] = normals.real, normals.imag, -relative.imag, residuals
            sums = (jacobian * weight).dot(rows.T)
            dx, dy, turn = _step(sums.tolist(), prior, guess, place)
            place = Place(place.x + dx, place.y + dy, place.yaw + turn)
            if iteration > iterations_needed and max(abs(dx), abs(dy), abs(turn)) < CONVERGED:
                break
        misfit = float(weight.dot(squares)) / max(float(weight.dot(variance)), 1e-9)
        worth = min(1.0, INDEPENDENT / len(points)) / max(1.0, misfit / GOOD_FIT)
        directions = dsyev(sums[:, :3] * SCALES)[1].T  # as numpy's eigh, in a fraction of the time
        return Fit(
            place, observability(directions, jacobian, weight * worth, pairs.offsets, self.crossing), pairs
        )

    def unexplained(self, place: Place, points: ScanPoints) -> Vectors:
        """The points that are on no wall, in the map frame."""
        pairs, slack = self.pair(place, points), ON_MAP + 2.0 * points.range_noise
        off = (pairs.residuals > slack).nonzero()[0]
        found = pairs.offsets[off] + complex(place.x, place.y)
        if not len(found):
            return found
        # Among specks, pulling a point back can pair it with the wrong one, so each is tried where it is too.
        lines = self.lines(place, found)
        return found[lines[:, 0] * found.real + lines[:, 1] * found.imag - lines[:, 2] > slack[off]]


def _step(sums: list[list[float]], prior: Matrix, guess: Place, place: Place) -> tuple[float, float, float]:
    """Solve the normal equations. Each row of `sums` is a row of the Hessian, followed by the gradient."""
    (a, b, c, gx), (_, d, e, gy), (_, _, f, gyaw) = sums
    (pa, pb, pc), (_, pd, pe), (_, _, pf) = prior
    b, c, e = b + pb, c + pc, e + pe
    x, y, yaw = times(prior, guess.x - place.x, guess.y - place.y, guess.yaw - place.yaw)
    return times(inverse(((a + pa, b, c), (b, d + pd, e), (c, e, f + pf))), x - gx, y - gy, yaw - gyaw)


def _on_walls(pairs: Pairs, furniture: float) -> Mask:
    """False for the points of a surface that runs across its wall, or is `furniture` metres in front of it."""
    half, residuals = len(SURFACE) // 2, pairs.residuals
    if largest(residuals) < furniture:
        return pairs.lengthwise
    near = (residuals < furniture).take(np.arange(-half, len(residuals) + half), mode="wrap")
    median_is_near = np.correlate(near, SURFACE) > half
    return (median_is_near | (residuals < furniture - ON_MAP)) & pairs.lengthwise


class MapMatcher(Matcher):
    """Holds the nearest wall to every cell, so that pairing a scan with the map is one look-up."""

    def __init__(self, arena: Arena) -> None:
        self.arena, walls = arena, arena.walls
        normals = np.column_stack([-walls.dy, walls.dx]) / walls.length[:, None]
        samples, segment = walls.sample(CELL / 2)
        self.pixel = pixel = arena.room.pixel if arena.room else 0.0
        self.crossing = CROSSING["picture" if pixel else "polygon"]
        feet, facing = _smoothed(walls, samples, segment, pixel) if pixel else (samples, normals[segment])
        samples = samples + normals[segment] * CELL / 2  # each face of a thin wall gets its own cells
        bounds = np.array(arena.boundary.shape.bounds)
        low = np.maximum(samples.min(axis=0), bounds[:2] - SIGHT)
        high = np.maximum(np.minimum(samples.max(axis=0), bounds[2:] + SIGHT), low)
        self.corner = low - 2 * CAPTURE
        self._origin = complex(*self.corner)
        drawn = np.full(((high - low + 4 * CAPTURE) / CELL).astype(int), -1, np.int32)
        within = np.all((low <= samples) & (samples <= high), axis=1)
        drawn[tuple(((samples[within] - self.corner) / CELL).astype(int).T)] = np.flatnonzero(within)
        nearest = distance_transform_edt(drawn < 0, CELL, return_distances=False, return_indices=True)
        self.distances: NDArray[np.float32] = np.empty(drawn.shape, np.float32)  # from each cell to a wall
        near, columns = np.empty(drawn.shape, bool), np.arange(drawn.shape[1])
        for row in range(len(drawn)):  # a row at a time, so that a large map needs no large temporary arrays
            squares = np.square((nearest[0, row] - row) * CELL) + np.square(
                (nearest[1, row] - columns) * CELL
            )
            self.distances[row] = distances = np.sqrt(squares)
            near[row] = distances < CAPTURE  # never the table's rim, to which points beyond it are clipped
        self._row = np.full(near.shape, -1, np.int32)
        self._row[near] = np.arange(np.count_nonzero(near), dtype=np.int32)

        before, after = (normals[segment[each]] for each in walls.neighbours(segment, 8))
        at_corner = np.vecdot(before, after) < np.cos(CORNER)
        # A polygon's pieces end at its corners. A picture's pieces do not, since every pixel step has two corners.
        run = np.arange(len(segment)) - (0 if pixel else segment.searchsorted(segment))
        pieces = (run % round(PIECE / (CELL / 2)) == 0).cumsum() - 1
        self.pieces = feet[np.unique(pieces, return_index=True)[1]]  # where each begins

        self._lines = np.full((np.count_nonzero(near) + 1, 4), NO_WALL)
        for first in range(0, len(near), STRIP):
            cells = np.argwhere(near[first : first + STRIP]) + np.array([first, 0])
            i, j = cells.T
            # A cell beyond the corner that ends its wall gets the line through that corner which faces the cell.
            sample, centres = drawn[tuple(nearest[:, i, j])], (cells + 0.5) * CELL + self.corner
            wall, normals = segment[sample], facing[sample]
            start, step = walls.start[wall], walls.step[wall]
            along = np.vecdot(centres - start, step) / walls.length[wall] ** 2
            foot = feet[sample] if pixel else start + along.clip(0, 1)[:, None] * step
            away = centres - foot
            reach = np.hypot(*away.T)
            beyond = (np.abs(along - 0.5) > 0.5) & (reach > CELL + pixel) & at_corner[sample]
            normals[beyond] = away[beyond] / np.copysign(reach, np.vecdot(away, normals))[beyond, None]
            self._lines[self._row[i, j]] = np.column_stack(
                [normals, np.vecdot(normals, foot), pieces[sample]]
            )

    def cells(self, points: Vectors) -> Indices:
        """The flat index of each point's cell."""
        ij = ((points - self._origin).view(float) / CELL).astype(np.intp)
        cells: Indices = np.ravel_multi_index((ij[::2], ij[1::2]), self._row.shape, mode="clip")
        return cells

    def lines(self, place: Place, points: Vectors) -> Floats:
        lines: Floats = self._lines.take(self._row.take(self.cells(points)), axis=0)
        return lines


def _smoothed(walls: Walls, samples: Floats, segment: Indices, pixel: float) -> tuple[Floats, Floats]:
    """The samples, and their normals, without the steps in which a picture draws a slanting wall.

    The steps would seem to say where along the wall the robot is, and would drag it that way.
    """
    before, after = walls.neighbours(segment, round(pixel / (CELL / 2)))
    feet = (samples[before] + samples + samples[after]) / 3
    before, after = walls.neighbours(segment, round(3 * pixel / (CELL / 2)))
    normals = (samples[after] - samples[before])[:, ::-1] * (-1, 1)
    return feet, normals / np.maximum(np.hypot(*normals.T), 1e-9)[:, None]


matcher_for = lru_cache(maxsize=2)(MapMatcher)  # the robots of a game share one, and so do its rounds
