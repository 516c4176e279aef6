"""How the page speaks of a game's robots, whether it has one wolf and one rabbit or teams of them."""

from wolfrabbit.messages import GameState, Result
from wolfrabbit.world.game import OPPONENT, Game

PLURALS = {"wolf": "wolves", "rabbit": "rabbits"}


def minutes(seconds: float) -> str:
    return f"{int(seconds // 60)}:{int(seconds % 60):02}"


class Wording:
    def __init__(self, game: Game) -> None:
        self.game = game
        self._is_team = {role: len(game.team(role)) > 1 for role in PLURALS}

    def robot(self, name: str) -> str:
        """Its name, with "the" before it if it is the only one of its role and is named after that."""
        return f"the {name}" if name == self.game.robots[name].role and not self._is_team[name] else name

    def one(self, label: str) -> str:
        """Some robot of a role, or a carrot."""
        return f"{'a' if self._is_team.get(label, True) else 'the'} {label}"

    def side(self, role: str) -> str:
        return PLURALS[role] if self._is_team[role] else role

    def does(self, role: str, verb: str) -> str:
        """Returns the role with the verb, such as "the wolf wins" or "the wolves win"."""
        return f"the {self.side(role)} {verb}{'' if self._is_team[role] else 's'}"

    def sentence(self, words: str) -> str:
        """Gives the words a capital letter, unless they begin with a robot's name."""
        is_name = words.partition(" ")[0].removesuffix(":") in self.game.robots
        return words if is_name else words[:1].upper() + words[1:]

    def rules(self, duration: float) -> str:
        wolf = f"{self.does('wolf', 'win')} a round by catching {self.one('rabbit')}"
        rabbit = f"{self.does('rabbit', 'win')} by staying free for {minutes(duration)}"
        return (
            f"{self.sentence(wolf)}, but may not leave the red territory. "
            f"{self.sentence(rabbit)}, and may go anywhere to eat carrots."
        )

    def chasers(self, standing: GameState) -> list[str]:
        wolves = {wolf.name for wolf in self.game.team("wolf")}
        chasing = [each.robot for each in standing.players if each.state == "chase" and each.robot in wolves]
        return list(map(self.robot, chasing))

    def ending(self, result: Result, capture: tuple[str, ...]) -> tuple[str | None, str]:
        """The role that won a round, if either did, and how the round ended."""
        if result.outcome == "captured":
            wolf, rabbit = map(self.robot, capture) if capture else map(self.one, PLURALS)
            return "wolf", self.sentence(f"{wolf} caught {rabbit} after {minutes(result.duration)}")
        if result.outcome == "timeout":
            return "rabbit", f"Time is up, and the {self.side('rabbit')} stayed free"
        winner = OPPONENT[self.game.robots[result.forfeit].role] if result.forfeit else None
        return winner, self.sentence((result.stop_cause or "it was stopped").rstrip("."))
