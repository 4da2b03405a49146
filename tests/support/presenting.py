"""Our games' presenters, and what tests do with them."""

from duwang_app.games.duwang.presenter import DuwangPresenter
from duwang_app.games.kingdom_war.narrator import WarNarrator
from duwang_app.games.kingdom_war.presenter import KingdomWarPresenter
from duwang_env import load_game

DUWANG, WAR = DuwangPresenter(load_game()), KingdomWarPresenter(load_game("kingdom-war"))


def war_narrator(content, language):
    return WarNarrator(content, WAR.words(language))


def section(texts, name):
    """The keys under a section, up to any further dot."""
    return {key.split(".")[1] for key in texts if key.startswith(f"{name}.")}
