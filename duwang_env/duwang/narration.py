"""A game told turn by turn, in English or Chinese."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from duwang_env.core.errors import one_line
from duwang_env.core.records import PERSON, Stop
from duwang_env.core.texts import card_text, catalogue
from duwang_env.duwang.frames import Frame, frames_of
from duwang_env.duwang.game import Game
from duwang_env.duwang.views import HIDDEN, Viewer

_LOCALES = Path(__file__).with_name("locales")


def winner_of(game: Game, stopped: Stop | None) -> int | None:
    if stopped:
        return 1 - stopped.player
    return game.outcome.winner if game.outcome else None


class Narrator:
    """Without `names`, the players go by their seats."""

    def __init__(self, names: Sequence[str] | None, language: str) -> None:
        self._texts = catalogue(_LOCALES, language)
        names = names or [self._say("replay.player", seat=seat) for seat in (0, 1)]
        self.names = [self._say("replay.person") if each == PERSON else each for each in names]

    def _say(self, key: str, **values: object) -> str:
        return self._texts[key].format(**values)

    def line(self, frame: Frame) -> str:
        """What has just happened."""
        key, player, cards, amount = frame.line
        return self._say(
            f"line.{key}_hidden" if HIDDEN in cards else f"line.{key}",
            who="" if player is None else self.names[player],
            cards=" ".join(map(card_text, cards)),
            amount=amount,
        )

    def log_line(self, frame: Frame) -> str:
        """A turn's heading follows a blank line, and the rest are indented."""
        return ("\n" if frame.line.key == "turn" else "  ") + one_line(self.line(frame))

    def closing_lines(self, game: Game, stopped: Stop | None) -> list[str]:
        """Why the game stopped, unless by a knockout, and who won."""
        winner = winner_of(game, stopped)
        if winner is None:
            return [self._say("ending.turn_limit" if game.outcome else "ending.unfinished")]
        if stopped:
            key = "ending.forfeit_because" if stopped.cause else f"ending.{stopped.reason}"
            why = self._say(key, who=self.names[stopped.player], cause=stopped.cause)
            return [why, self._say("ending.won", who=self.names[winner])]
        hp = game.view("spectator").hp[winner]
        return [self._say("ending.won_by_knockout", who=self.names[winner], hp=hp)]

    def whole_game(self, game: Game, viewer: Viewer, stopped: Stop | None) -> Iterator[str]:
        """The log, with the HP after each change, since there is no table to show it."""
        earlier, *frames = frames_of(game, viewer)
        names = [one_line(name) for name in self.names]
        yield self.line(earlier)
        for who, character in zip(names, game.rules.characters, strict=False):
            name = self._texts.get(f"names.{character}", character)
            yield "  " + self._say("replay.character", who=who, character=name)
        if "position" in game.record():
            for who, hp, hand in zip(names, earlier.hp, earlier.hands, strict=True):
                key = "replay.holds" if hand else "replay.holds_nothing"
                yield "  " + self._say(key, who=who, hp=hp, cards=" ".join(map(card_text, hand)))
        for frame in frames:
            yield self.log_line(frame)
            for who, before, hp in zip(names, earlier.hp, frame.hp, strict=True):
                if hp != before:
                    yield "  " + self._say("replay.hp", who=who, hp=hp)
            earlier = frame
        yield ""
        yield from map(one_line, self.closing_lines(game, stopped))
