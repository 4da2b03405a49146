"""A recorded game as text."""

from duwang_app.games.kingdom_war.narrator import Narrator
from duwang_app.locales import chosen_language
from duwang_env.kingdom_war.records import Replay, replay
from duwang_env.kingdom_war.views import Viewer

load = replay


def seats(replayed: Replay) -> int:
    return replayed.game.options.seats


def narrate(replayed: Replay, viewer: Viewer, language: str | None) -> str:
    game = replayed.game
    narrator = Narrator(game.content, chosen_language(language))
    return "\n".join([*narrator.lines(game.events(viewer)), "", narrator.ending(game)])
