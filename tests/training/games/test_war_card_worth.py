"""What a card is worth: planted cards, the paired tries, and the deck's regression."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

import duwang_training
from duwang_agents import load
from duwang_env import InputError, load_game
from duwang_env.core.driver import AgentDriver
from duwang_env.kingdom_war_v0 import CardKind, Content, effects
from duwang_training.games.kingdom_war.lab.blanks import PairedGame, with_spares
from duwang_training.games.kingdom_war.lab.card_tries import sampled_draws
from duwang_training.games.kingdom_war.lab.card_worth import Cards
from duwang_training.games.kingdom_war.lab.trials import dealt, play_out, random_draft
from duwang_training.stats.intervals import mean
from helpers import duwang

RELEASED = Path(__file__).parents[2] / "fixtures" / "results" / "kingdom-war-balance-1.json"
SHORT = "--game", "kingdom-war", "--seats", 3, "--set", "max_turns=8", "--workers", 1

plague = CardKind(
    "plague",
    "trick",
    lambda use, target: effects.damage(use.user, target, 2),
    lambda user: [each for each in user.others() if each.faction != (user.faction or "")],
    picks=0,
    intent=-1,
)
dud = CardKind("dud", "basic")
PLANTED = Content.standard().extended(
    {"deck": {"plague": "S2 H2", "dud": "C2 D2 C3 D3"}}, kinds=[plague, dud]
)


def plain_worth(spec, kind, deals):
    """From ordinary games, each played twice: what the first seat to draw one copy gains by it."""
    card = next(each for each in spec.content.cards if each.kind.name == kind)
    ends = []
    for each in (spec, spec.with_content(spec.content.with_blanks([card]))):
        ends.append([dealt(each, 7, deal) for deal in range(deals)])
        play_out(ends[-1], AgentDriver("heuristic", each), 0)
    gains = []
    for real, blank in zip(*ends, strict=True):
        draws = (e for e in real.events("referee") if e.kind == "draw" and card.name in e.cards)
        if draw := next(draws, None):
            won = [each.outcome.rewards[draw.seat] > 0 for each in (real, blank)]
            gains.append(won[0] - won[1])
    return mean(gains)


@pytest.mark.slow
def test_a_strong_card_and_a_blank_get_their_worths(tmp_path):
    """By both methods, which must agree with games that use none of their machinery."""
    game = load_game("kingdom-war", rules={"seats": 3}, content=PLANTED)
    same = {"game": game, "agent": "heuristic", "workers": 1}
    named = duwang_training.balance(tmp_path / "named", card=["plague", "dud"], games=360, **same)
    deck = duwang_training.balance(tmp_path / "deck", card="all", games=300, **same)
    plain = plain_worth(game, "plague", 200)
    for result in (named, deck):
        strong, nothing = (result.figures[f"card.{each}.worth"] for each in ("plague", "dud"))
        assert strong.low > 0.08 and nothing.low < 0 < nothing.high < strong.low
        assert plain.low < strong.value < plain.high
    assert named.figures["card.dud.worth"].high < 0.03
    assert named.figures["card.plague.effect.turns"].high < 0
    claims = [each.claim for each in named.findings if each.role == "answer"]
    assert claims[0].startswith("Drawing Plague is worth") and "turns a game" in claims[1]
    assert "highest worths found are those of Plague" in str(deck)
    tested = [{n.split(".")[1] for n in e.figures if n.startswith("move.")} for e in (named, deck)]
    assert not tested[0] and "use_lightning" in tested[1] and "gift" not in tested[1]


def paired_games(agent, deals):
    spec = load_game("kingdom-war", rules={"seats": 3, "max_turns": 12})
    size, content = len(spec.content.cards), with_spares(spec.content, spec.content.cards)
    games = [PairedGame(spec.rules, content, seed, size) for seed in range(deals)]
    swaps = [sampled_draws(each, "peach") for each in games]
    for game in games:
        for pick in random_draft(game):
            game.play(pick)
    play_out(games, driver := AgentDriver(agent, spec.with_content(content)), 0)
    return zip(games, swaps, strict=True), driver


def test_a_fork_differs_only_in_the_card():
    (games, driver), tried = paired_games("master", 4), 0
    for game, swaps in games:
        for swap, fork in zip(swaps, game.forks(swaps), strict=True):
            (same,) = game.forks([swap._replace(blank=swap.card)])
            play_out([same], driver, 0)
            assert same.events("referee") == game.events("referee")
            assert (swap.blank.suit, swap.blank.rank) == (swap.card.suit, swap.card.rank)
            for each in (fork, fork.copy(), fork.resample(swap.seat, 1)):
                table = each._table
                assert swap.blank in table.seats[swap.seat].hand
                hidden = [*table.pile, *(card for seat in table.seats for card in seat.hand)]
                assert not table.left_out & {card.name for card in hidden}
                assert swap.card not in hidden
            tried += 1
    assert tried > 2


def test_the_critic_does_not_see_the_order_of_the_pile():
    """Otherwise its verdict from before a draw would take away some of the card's worth."""
    spec = load_game("kingdom-war")
    games = [dealt(spec, 0, 0), dealt(spec, 0, 0)]
    games[1]._table.pile.reverse()
    first, second = load("master", game=spec).win_chances(games)
    assert np.allclose(first, second)


@pytest.mark.slow
def test_more_deals_narrow_a_worth_and_are_played_once(tmp_path, monkeypatch):
    played, play = [], Cards.play
    monkeypatch.setattr("duwang_training.lab.worth._QUICK_GAMES", 54)
    monkeypatch.setattr(Cards, "quick_reach", 0.1)
    monkeypatch.setattr(Cards, "play", lambda *given: played.append(given[2:]) or play(*given))
    game = load_game("kingdom-war", rules={"seats": 3})
    result = duwang_training.balance(tmp_path, game=game, card="杀", agent="heuristic", workers=1)
    worth = result.figures["card.slash.worth"]
    assert max(worth.high - worth.value, worth.value - worth.low) <= 0.1
    assert {plain for deals, plain in played if deals.start} == {False}


def test_the_table_of_cards_comes_back_with_their_worths(tmp_path):
    options = "--card", "桃", "--games", 66, "--lang", "zh", "--out", tmp_path, "--json"
    code, out, err = duwang("balance", *SHORT, *options)
    assert code == 0, err
    worth = json.loads(out)["figures"]["card.peach.worth"]
    with (tmp_path / "cards.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["牌名"] == "桃"]
    highs = [float(list(row.values())[6]) for row in rows]
    assert highs == pytest.approx([100 * worth["high"]] * 8, abs=0.006)
    assert Content.load(tmp_path / "cards.csv").to_dict() == Content.standard().to_dict()
    # The first release's figure of that name came from opening hands.
    shared = duwang_training.compare(RELEASED, tmp_path).sources[0].figures
    assert "card.peach.uses" in shared and "card.peach.worth" not in shared


def test_a_sweep_prices_a_card_at_each_number_of_copies(tmp_path):
    options = "--card", "Peach", "--games", 44, "--agent", "heuristic", "--out", tmp_path, "--json"
    code, out, err = duwang("sweep", "copies.桃=0,30", *SHORT, *options)
    assert code == 0, err
    none, many = (each["metrics"]["card.peach.worth"] for each in json.loads(out)["points"])
    assert none is None and many["low"] < many["high"]


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"card": "桃子"}, "unknown kind of card '桃子'"),
        ({"card": []}, "card must be a name"),
        ({"card": "peach", "general": "cao_cao"}, "card does not go with general"),
        ({"card": "peach", "draft": "agent"}, "a worth needs a random draft"),
        ({"card": "peach", "game": "duwang"}, "card does not go with duwang"),
    ],
)
def test_a_request_that_cannot_be_met_says_why(asked, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        duwang_training.balance(tmp_path, **{"game": "kingdom-war"} | asked)
