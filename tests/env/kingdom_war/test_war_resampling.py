"""Copies, and games that one seat cannot tell from the real one."""

import pickle
import random
from itertools import islice
from unittest.mock import patch

import numpy as np
import pytest

from duwang_env import InputError, load_game
from duwang_env.core.spec import NO_MOVER, play_at_random
from duwang_env.kingdom_war import effects
from duwang_env.kingdom_war_v0 import Content, Game, Options, Skill, faction_of
from war_games import check, finished, known, random_game

FOUR = Options(seats=4)


def whole(game):
    """All that decides how a game goes on."""
    table = game._table
    seen = [game.observe(seat.index)["observation"].tobytes() for seat in table.seats]
    hidden = table.pile, table.pool, [seat.hand for seat in table.seats], table._random.getstate()
    return seen, hidden, game.player, game.legal, game.events("referee")


def play_on(game, moves, seed=0):
    chance = random.Random(seed)
    for _ in range(moves):
        if not game.outcome:
            game.play(chance.choice(game.legal))
    return game


def everyone_has(*skills):
    generals = Content.standard().to_dict()["generals"]
    names = [skill.name for skill in skills]
    changed = {name: row | {"skills": names} for name, row in generals.items()}
    return Content.standard().extended({"generals": changed}, skills=skills)


def first(holds, content=None, options=FOUR):
    games = (game for seed in range(30) for game in random_game(seed, options, content))
    return next(game for game in games if not game.outcome and holds(game))


def moves_replayed_by(work):
    with patch.object(Game, "_answer", autospec=True, side_effect=Game._answer) as answer:
        work()
    return answer.call_count


def test_a_copy_goes_on_as_the_game_does_and_apart_from_it():
    for game in islice(random_game(3, FOUR), 0, 200, 33):
        before = game.record()
        twin, replayed = game.copy().copy(), pickle.loads(pickle.dumps(game))
        assert whole(play_on(twin, 20)) == whole(play_on(replayed, 20))
        assert game.record() == before and twin.record() == replayed.record()


def test_a_second_copy_replays_only_the_turn():
    game = play_on(Game(seed=1), 150)
    assert moves_replayed_by(game.copy) == 150 and moves_replayed_by(game.copy) < 20


def count_on_the_seat(me, event):
    me.diary = [*getattr(me, "diary", ()), me]
    effects.draw(me, sum(each is me for each in me.diary) % 3)


TURNS_TAKEN = {}


def count_in_a_global(me, event):
    TURNS_TAKEN[me] = TURNS_TAKEN.get(me, 0) + 1
    effects.draw(me, TURNS_TAKEN[me] % 3)


DRAWS = {True: [2], False: [0]}


def look_up_a_global(me, event):
    effects.draw(me, DRAWS[me.hp < 3][0])


def keep_a_closure(me, event):
    getattr(me, "later", bool)()
    me.later = lambda: effects.draw(me, 1)


@pytest.mark.parametrize(
    "effect", [count_on_the_seat, count_in_a_global, look_up_a_global, keep_a_closure]
)
def test_a_copy_keeps_whatever_a_skill_remembers(effect):
    content = everyone_has(Skill("memory", "end", effect, passive=True))
    game = play_on(Game(FOUR, seed=2, content=content), 70)
    game.copy()
    assert (moves_replayed_by(game.copy) < 30) == (effect in (count_on_the_seat, look_up_a_global))
    twin = game.copy()
    assert whole(play_on(twin, 60)) == whole(play_on(game, 60))


@pytest.mark.parametrize(("seed", "content"), [(1, Content.standard), (13, Content.classic)])
def test_a_resampled_game_looks_the_same_and_owes_nothing_to_the_secrets(seed, content):
    """Two games that look alike to a seat, whatever they hide, give the very same game."""
    chance, differed = random.Random(seed), 0
    for game in islice(random_game(seed, content=content()), 1, 260, 13):
        if game.outcome:
            break
        seat = game.player if chance.random() < 0.7 else chance.randrange(game.options.seats)
        other = game.resample(seat, 1)
        check(other)
        assert known(other, seat) == known(game, seat)
        assert whole(other.resample(seat, 2)) == whole(game.resample(seat, 2))
        differed += other._table.pile != game._table.pile
    assert differed > 10


def test_a_resampled_game_copies_pickles_and_ends_but_has_no_record():
    game = play_on(Game(FOUR, seed=5), 60)
    before, world = whole(game), game.resample(game.player, 0)
    assert world.seed != game.seed
    for moves in (0, 30, 10_000):
        check(play_on(world, moves))
        assert whole(world.copy()) == whole(pickle.loads(pickle.dumps(world))) == whole(world)
    assert world.outcome and whole(game) == before
    with pytest.raises(InputError, match="no record"):
        world.record()


def named(game):
    """A pickle brings its own copy of content that is not ours, so cards go by name."""
    return repr(whole(game))


def pickled_again(game):
    return pickle.loads(pickle.dumps(game))


def play_again(me, event):
    if event.phase == "discard":
        effects.extra_phase(me, "play")


def with_two_play_phases():
    return everyone_has(Skill("again", "phase_ends", play_again))


@pytest.mark.parametrize("content", [Content.classic, with_two_play_phases])
def test_the_pickle_of_a_resampled_game_plays_alike_and_owes_nothing_to_the_secrets(content):
    for game in islice(random_game(7, FOUR, content=content()), 0, 120, 9):
        if game.outcome:
            break
        world = game.resample(game.player, 1)
        restored, saved = pickled_again(world), pickle.dumps(world)
        assert named(restored.resample(game.player, 2)) == named(world.resample(game.player, 2))
        assert named(play_on(pickled_again(restored), 25)) == named(play_on(world, 25))
        assert named(play_on(restored, 25).copy()) == named(world)
        restored = pickle.loads(saved)
        assert restored._first_seed == world.seed != game.seed
        assert repr(restored._table.pile) != repr(game._table.pile) and len(restored._moves) < 12
        assert restored.events("referee")[:-12] == game.events(game.player)[:-12]


def test_the_pickle_of_a_resampled_game_has_no_trace_of_the_real_seed_or_given_generals():
    seed, given = 0x0123456789ABCD, {1: ("cao_cao", "xu_chu")}
    game = play_on(Game(FOUR, seed=seed, generals=given), 6)
    real, redrawn = pickle.dumps(game), pickle.dumps(game.resample(0, 3))
    assert (written := seed.to_bytes(7, "little")) in real and written not in redrawn
    world = pickle.loads(redrawn)
    assert not world._generals and str(world._table.given[1][0]) != "cao_cao"
    for refused in (world.record, world.skill_counts):
        with pytest.raises(InputError, match="never dealt"):
            refused()


def test_a_resampled_game_that_only_its_real_moves_could_restore_is_not_pickled():
    content = everyone_has(Skill("memory", "end", count_in_a_global, passive=True))
    with pytest.raises(InputError, match="cannot be pickled"):
        pickle.dumps(play_on(Game(FOUR, seed=2, content=content), 20).resample(0, 0))


def test_the_events_of_a_resampled_game_hold_none_of_the_real_secrets():
    game = play_on(Game(FOUR, seed=5), 8)
    assert game.resample(0, 0).events("referee") == game.events(0) != game.events("referee")


def test_the_others_draft_afresh():
    game = first(lambda game: game.player == 2)
    worlds = [play_on(game.resample(2, seed), 4) for seed in range(8)]
    mains = {world.view("referee").seats[0].generals[0] for world in worlds}
    assert len(mains) > 4 and not mains & set(game.view(2).offer)


def test_hidden_generals_fit_the_hp_and_the_announced_faction():
    def half_hidden(game):
        return game.player == 0 and game.view(0).seats[1].revealed == (True, False)

    game, deputies = first(half_hidden), set()
    for seed in range(25):
        seat = game.resample(0, seed)._table.seats[1]
        main, deputy = (post.general for post in seat.posts)
        assert (main.hp + deputy.hp) // 2 == seat.max_hp
        assert faction_of(main.factions, deputy.factions, 1, [], 4) == seat.faction
        deputies.add(deputy.name)
    assert len(deputies) > 1 and not deputies & set(game.view(0).passed_over)


def test_a_card_that_was_seen_in_a_hand_stays_there():
    def just_viewed(game):
        events = game.events(game.player)
        return events and events[-1][:2] == ("view_hand", game.player)

    game = first(just_viewed)
    event = game.events(game.player)[-1]
    hand = game.resample(game.player, 0).view("referee").seats[event.targets[0]].hand
    assert set(hand) == set(event.cards)


def test_a_card_that_may_have_been_stolen_is_with_either_seat():
    def watcher(game):
        event = (game.events("referee") or [None])[-1]
        if event and event.kind == "steal" and game.decision == "play":
            for seat in {0, 1, 2, 3} - {event.seat, *event.targets}:
                cards = game.view(seat).seats[event.targets[0]].hand
                if cards and "?" in game.events(seat)[-1].cards:
                    return seat, cards[0], {event.seat, *event.targets}
        return None

    def snatch(me, event):
        return effects.steal(me, me.others()[0])

    game = first(watcher, everyone_has(Skill("snatch", "play", snatch, when=lambda me, _: True)))
    seat, card, both = watcher(game)
    views = [game.resample(seat, seed).view("referee") for seed in range(30)]
    assert {at for view in views for at, each in enumerate(view.seats) if card in each.hand} == both


def test_the_pile_holds_only_what_was_reshuffled():
    game = first(lambda game: game._table.reshuffles, options=Options(seats=8))
    piles = [game.resample(game.player, seed)._table.pile for seed in range(4)]
    assert set().union(*piles) <= set(game._table.reshuffled)
    assert len({pile[-1] for pile in piles}) > 1


def wager(me, event):
    """It holds three secrets in local variables while another seat is asked, and one on a seat."""
    (card,) = yield from effects.pick_cards(me, "show", me.hand, 1)
    bluffs, top = (yield from effects.agrees(me, "skill", None)), me.table.pile[-1]
    me.favourite = {"card": card}
    yield from effects.agrees(me.others()[0], "join", None)
    me.wagered = card, bluffs, top


def test_a_skills_pending_secrets_are_drawn_afresh():
    skill = Skill("wager", "end", wager, when=lambda me, _: len(me.hand) > 1)
    game = first(lambda game: game.decision == "join", everyone_has(skill))
    owner, bets = game.view(0).turn_owner, []
    for seed in range(12):
        world = game.resample(game.player, seed)
        me, top = world._table.seats[owner], world._table.pile[-1]
        hand = me.hand[:]
        world.play("yes")
        assert me.wagered[0] in hand and me.wagered[2] is top
        bets.append(me.wagered)
    assert all(len(set(column)) > 1 for column in zip(*bets, strict=True))
    game.play("yes")
    later = [game.resample((owner + 1) % 4, seed)._table.seats[owner] for seed in range(6)]
    assert all(each.favourite["card"] in each.hand for each in later)
    assert len({each.favourite["card"] for each in later}) > 3


def hoard(me, event):
    effects.put_aside(me, "hoard", me.hand[:1])
    effects.peek(me, 2)
    yield from effects.agrees(me, "join", None)


def test_a_secret_pile_and_peeked_cards_stay_only_for_the_seat_that_knows_them():
    skill = Skill("hoard", "end", hoard, when=lambda me, _: me.hand, secret_piles=("hoard",))
    game = first(lambda game: game.decision == "join", everyone_has(skill))
    owner = game.player

    def secrets(seat):
        tables = [game.resample(seat, seed)._table for seed in range(5)]
        return [(each.seats[owner].pile("hoard"), *each.pile[-2:]) for each in tables]

    assert set(secrets(owner)) == {(game._table.seats[owner].pile("hoard"), *game._table.pile[-2:])}
    assert all(len(set(column)) > 2 for column in zip(*secrets((owner + 1) % 4), strict=True))


def test_resampling_refuses_what_it_cannot_do():
    with pytest.raises(InputError, match="over"):
        finished(0, Options(seats=3, max_turns=1)).resample(0)
    with pytest.raises(InputError, match="player"):
        Game(FOUR).resample(4)


@pytest.mark.parametrize(("name", "rules"), [("kingdom-war", {"max_turns": 3}), ("duwang", None)])
def test_a_batch_resamples_through_the_game_interface(name, rules):
    spec, rows = load_game(name, rules=rules), np.array([1, 1, 0])
    batch, own = spec.batch(2), np.arange(3)
    batch.deal(np.arange(2), 0)
    worlds = batch.resample(rows, 5)
    assert spec.can_resample and np.array_equal(worlds.observe(own)[0], batch.observe(rows)[0])
    play_at_random(worlds, own, np.random.default_rng(0))
    assert (worlds.movers(own) == NO_MOVER).all() and NO_MOVER not in batch.movers(rows)
    with pytest.raises(InputError, match="over"):
        worlds.resample(own)
