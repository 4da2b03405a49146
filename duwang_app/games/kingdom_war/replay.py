"""Telling a recorded game."""

import json
from pathlib import Path
from typing import Any

from duwang_app.games.kingdom_war.telling import Teller
from duwang_app.options import printable
from duwang_env import InputError, kingdom_war_v0
from duwang_env.core.errors import one_of


def ending(game: kingdom_war_v0.Game, teller: Teller) -> str:
    phrases, outcome = teller.words["ending"], game.outcome
    if not (outcome and outcome.faction):
        return phrases[outcome.reason if outcome else "unfinished"]
    winners = (teller.seat(seat) for seat, reward in enumerate(outcome.rewards) if reward > 0)
    listed = teller.words["table"]["comma"].join(winners)
    return phrases["victory"].format(faction=teller.faction(outcome.faction), seats=listed)


def tell(file: Path, viewer: str, language: str, seats: int | None, as_json: bool) -> None:
    replayed = kingdom_war_v0.replay(file)
    game = replayed.game
    if seats not in (None, game.options.seats):
        raise InputError(f"{file} is a game of {game.options.seats} seats, not {seats}")
    everyone = (*range(game.options.seats), "spectator", "referee")
    viewers: dict[str, Any] = {str(each): each for each in everyone}
    one_of("--viewer", viewer, list(viewers))
    if as_json:
        return print(json.dumps(replayed.to_dict(viewers[viewer]), indent=2))
    teller, title = Teller(game.content, language), [replayed.title, ""] if replayed.title else []
    story = teller.story(game.events(viewers[viewer]))
    print(printable("\n".join([*title, *story, "", ending(game, teller)])))
