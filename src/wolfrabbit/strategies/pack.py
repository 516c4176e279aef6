"""Wolves that hunt together. Each is a hunter, and a lone one plays just as a hunter does.

They wait where each covers the trips that the others miss, without scaring off the rabbits that the others would
catch. What one sees, all know. In a chase the nearest goes for the rabbit, and the others for its way out.
"""

import numpy as np

from wolfrabbit.geometry import Floats
from wolfrabbit.messages import Track
from wolfrabbit.strategies.hunter import Hunter
from wolfrabbit.strategies.spot_choice import SpotChoice
from wolfrabbit.strategies.strategy import Intent, View, nearest_prey

SPOILT = 0.1  # the share of a wolf's chance that is left once the rabbit has seen another wolf first
OWN = 0.3  # the weight of its chance alone, so that two wolves in plain sight do not each wait for the other
STALE = 1.0  # seconds after which a teammate's tracks are no longer used
BLOCK = 1.0  # metres along the rabbit's way out, at which a wolf that is not the nearest aims


class PackSpotChoice(SpotChoice):
    def chances(self, view: View) -> Floats:
        """That any wolf makes the catch, with the others at the spots that they are nearest to."""
        if not view.teammates:
            return super().chances(view)
        spots, chances, alarms = self.ambushes.spots, self.ambushes.chances, self.ambushes.alarms
        taken = [np.hypot(*(spots - teammate.place.point).T).argmin() for teammate in view.teammates]
        first = np.minimum(alarms, alarms[taken].min(axis=0))
        missed = np.ones_like(chances)
        for wolf in (slice(None), *taken):
            missed *= 1 - chances[wolf] * np.where(alarms[wolf] > first, SPOILT, 1.0)
        together: Floats = 1 - missed + OWN * chances
        return together


class Pack(Hunter):
    spot_choice = PackSpotChoice

    def choose_track(self, view: View) -> Track | None:
        """Prefers this wolf's own tracks, unless only a teammate has a rabbit inside the territory."""
        shared = [track for teammate in view.teammates if teammate.age < STALE for track in teammate.tracks]
        shared.sort(key=lambda track: view.place.distance(track.point))
        return nearest_prey([*view.all_tracks, *shared], self.briefing.territory)

    def why_not_chase(self, view: View) -> str:
        if self.track not in view.all_tracks:
            return "only through a teammate"
        rabbit, depth = self.quarry.place.point, self.ambushes.depth
        behind = depth(view.place.point) > depth(rabbit) + BLOCK
        if behind and self.outrun(view):
            return "a teammate is nearer"  # so one of them is still fit to chase, if the other fails
        return super().why_not_chase(view)

    def outrun(self, view: View) -> bool:
        """Whether a teammate that is nearer to the rabbit is chasing."""
        rabbit = self.quarry.place.point
        distance = view.place.distance(rabbit)
        return any(
            mate.state == "chase" and mate.place.distance(rabbit) < distance for mate in view.teammates
        )

    def should_look(self, view: View, track: Track) -> bool:
        """A wolf may chase only on a track of its own, so it turns to a teammate's rabbit as that comes in."""
        if track in view.all_tracks:
            return super().should_look(view, track)
        briefing = self.briefing
        coming_in = briefing.territory.contains(self.quarry.after(2.0))
        return coming_in and not briefing.walls.between(view.place.point, track.point)

    def in_search(self, view: View) -> Intent | str:
        """Only one wolf searches at a time, the first by name. The others go on watching."""
        step = super().in_search(view)
        if any(mate.state == "search" and mate.name < self.briefing.name for mate in view.teammates):
            return "scan"
        return step

    def flank(self, view: View) -> float:
        if self.outrun(view):
            return min(BLOCK, view.place.distance(self.quarry.place.point) / 2)
        return super().flank(view)
