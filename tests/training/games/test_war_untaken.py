"""Moves that are offered and never taken: counting them, and testing them."""

import pytest

from duwang_env import load_game
from duwang_env.core.driver import AgentDriver
from duwang_env.kingdom_war_v0 import effects, skill
from duwang_training import balance
from duwang_training.games.kingdom_war.lab import KingdomWarLab
from duwang_training.games.kingdom_war.lab.offers import OfferTally, moves_of
from duwang_training.games.kingdom_war.lab.tally import TableTally
from duwang_training.games.kingdom_war.lab.trials import dealt, play_out
from war_planted import with_generals


def test_the_moves_taken_are_those_that_the_events_show():
    spec = load_game("kingdom-war", content="classic")
    games, tally = [dealt(spec, 0, deal, "zhou_yu") for deal in range(6)], OfferTally(6)
    play_out(games, AgentDriver("random", spec), 0, tally)
    chosen = dict(
        zip(map(str, moves_of(spec.content)), tally.counts["moves chosen"][0], strict=True)
    )
    events = [each for game in games for each in game.events("referee")]

    def seen(kind, name=None, card=""):
        alike = (each for each in events if each.kind == kind and name in (None, each.name))
        return sum(card in "".join(each.cards) for each in alike)

    drew = sum(TableTally(1).close(game)["concept.gift_draw"] for game in games)
    assert chosen["gift"] == seen("gift") > chosen["gift_that_draws"] == drew > 0
    assert chosen["recast_iron_chain"] == seen("recast", card="iron_chain") > 0
    assert chosen["use_iron_chain"] == seen("use", "iron_chain", "iron_chain") > 0
    assert chosen["skill_fanjian"] == seen("skill", "fanjian") > 0
    for suit in ("spades", "hearts", "diamonds", "clubs"):
        assert chosen[f"choice_fanjian_{suit}"] == seen("choose", suit)
    assert (tally.counts["moves chosen"] <= tally.counts["moves offered"]).all()


@skill("end", choices=("first", "feast", "famine"))
def omen(me, event):
    """`heuristic` takes the first choice of a skill that it does not know."""
    word = yield from effects.choose(me, ["first", "feast", "famine"])
    if word == "feast":
        effects.draw(me, 4)
    elif word == "famine":
        yield from effects.lose_hp(me)


@pytest.mark.slow
def test_a_report_tells_a_misplayed_choice_from_a_worthless_one(tmp_path):
    game = load_game(
        "kingdom-war", rules={"seats": 3, "max_turns": 12}, content=with_generals(omen)
    )
    result = balance(tmp_path, game=game, agent="heuristic", games=1000, workers=1)
    listed = {each.key: each for each in result.findings if each.key.startswith("untaken.")}
    assert "choice_omen_feast" in listed["untaken.misplayed"].values["moves"]
    assert "choice_omen_famine" in listed["untaken.worthless"].values["moves"]
    every = {move for each in listed.values() for move in each.values["moves"]}
    assert {"use_iron_chain", "use_lightning"} <= every
    assert not every & {"choice_omen_first", "recast_iron_chain", "use_slash"}
    assert result.moves["choice_omen_feast"].chosen == 0 < result.moves["choice_omen_first"].chosen
    assert result.figures["move.choice_omen_famine.gain"].high < 0 and not result.bar_counts
    assert 'the choice "Feast" of Omen' in listed["untaken.misplayed"].claim
    chinese = KingdomWarLab(game).words("zh").findings(listed.values())
    assert any("使用【铁索连环】" in each.claim for each in chinese)
