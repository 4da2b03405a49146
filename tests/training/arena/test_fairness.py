"""An agent is handed nothing that depends on a card that its seat cannot see."""

import threading

import numpy as np
import pytest
from gymnasium import spaces

import faulty
import toy_games
from duwang_agents import load
from duwang_env import InputError, load_game
from duwang_env.duwang.game_batch import DuwangBatch
from duwang_env.duwang_v0 import ACTION_NAMES, Rules
from duwang_training import match, tournament
from helpers import FirstLegal, duwang, field


class Spy(FirstLegal):
    """It writes down all that it is handed. Its copies keep logs of their own in `logs`."""

    def __init__(self):
        self.log = []
        self.logs = [self.log]

    def __deepcopy__(self, memo):
        twin = type(self)()
        self.logs.append(twin.log)
        return twin

    def reset(self, rules, seed):
        self.log.append(("reset", seed))

    def act(self, observations, action_masks, game_ids, events):
        self.log.append((observations.tolist(), action_masks.tolist(), game_ids.tolist(), events))
        return action_masks.argmax(axis=1)


class SecretChoices(toy_games.Heap):
    """Seats take turns. A hidden card says how many choices each makes in its turn, and all but
    the last are secret. The first seat's card is always 1, so it sees the same whatever `salt`."""

    def __init__(self, players=2, salt=0):
        super().__init__(players, mask=None)
        self._salt = salt

    def observation_space(self, agent):
        return spaces.Box(0, 2**32, (3,))

    def reset(self, seed=None, options=None):
        super().reset(seed)
        self._deal, self._hidden = seed % 2**20, np.random.default_rng([seed, self._salt])
        self._choices = 1

    def observe(self, agent):
        return np.array([self.agents.index(agent), self.left, self._deal], np.float32)

    def step(self, action):
        if action is None:
            return super().step(action)
        self._choices -= 1
        if self._choices:
            return self._clear_rewards()
        super().step(0)
        self._choices = 1 if self.agent_selection == "ann" else self._hidden.integers(1, 4)


def first_pass(log):
    """The calls while the agent had the first seat."""
    resets = [at for at, call in enumerate(log) if call[0] == "reset"]
    return log[: resets[1]]


@pytest.mark.parametrize("players", [2, 3])
@pytest.mark.parametrize("other", ["random", FirstLegal()])
def test_the_whole_transcript_is_the_same_whatever_the_hidden_cards(players, other):
    def transcript(salt, **options):
        rules = {"players": players, "salt": salt}
        match(spy := Spy(), other, game=SecretChoices, rules=rules, games=12 * players, **options)
        return first_pass(spy.log)

    assert transcript(1) == transcript(2)
    assert transcript(1, trust=True) != transcript(2, trust=True)  # so the test can fail


def cards_of(names):
    return sum(1 << ACTION_NAMES.index(name) for name in names.split())


class NeverBreaks:
    def act(self, observations, action_masks):
        return np.where(action_masks[:, 52], 52, action_masks.argmax(axis=1))  # 52 is a pass


@pytest.mark.parametrize("built_in", [False, True])
def test_duwangs_calls_do_not_show_who_holds_a_break(built_in, monkeypatch):
    """The second player holds a 10 or a king and plays neither, but only a 10 gets it asked."""
    deal, opponent = DuwangBatch.deal, NeverBreaks()
    if built_in:
        opponent = load("heuristic")
        monkeypatch.setattr(opponent, "act", NeverBreaks().act)

    def rigged(cards):
        def dealt(batch, rows, seed=None, deals=None):
            deal(batch, rows, seed, deals)
            run, heavy = cards_of("S3 S4 S5 S6"), cards_of("S3 SJ SA S9")
            batch.states["hand"][rows, 0] = np.where(rows % 4, run, heavy)
            batch.states["hand"][rows, 1] = cards_of(cards)
            batch.states["legal"][rows] = cards_of("S3")
            batch.logs["size"] = 0

        return dealt

    class WithoutEvents(Spy):
        def act(self, observations, action_masks, game_ids):
            return super().act(observations, action_masks, game_ids, None)

    def transcript(cards, **options):
        monkeypatch.setattr(DuwangBatch, "deal", rigged(cards))
        match(spy := WithoutEvents(), opponent, games=8, rules=Rules(max_turns=1), **options)
        return first_pass(spy.log)

    assert transcript("S10") == transcript("SK")
    assert transcript("S10", trust=True) != transcript("SK", trust=True)
    assert len(transcript("SK")[1][0]) == 4  # its games were played together


@pytest.mark.parametrize("players", [2, 4])
def test_between_resets_an_agent_sees_one_seat_of_each_deal(players):
    spy = Spy()
    match(spy, spy, game=SecretChoices, rules={"players": players}, games=3 * players)
    assert len(spy.logs) >= players
    for log in spy.logs:
        for call in log:
            if call[0] == "reset":
                seats = {}
            else:
                assert all(seats.setdefault(deal, seat) == seat for seat, _, deal in call[0])


def test_in_kingdom_war_each_seat_has_its_own_copy_and_hears_only_its_own_events():
    class Hand(Spy):
        def act(self, observations, action_masks, game_ids, events):
            drawn = [each for some in events for each in some if each.kind == "draw"]
            self.log.append({each.seat for each in drawn if "?" not in each.cards})
            return action_masks.argmax(axis=1)

    match("random", spy := Hand(), game="kingdom-war", rules={"seats": 3, "max_turns": 3}, games=6)
    assert len(spy.logs) == 3
    for log in spy.logs:
        for call in log:
            seen = set() if isinstance(call, tuple) else seen | call  # noqa: F821
            assert len(seen) <= 1
    assert any(isinstance(call, set) and call for call in spy.log)


class Locked(FirstLegal):
    def __init__(self):
        self.lock = threading.Lock()


class Singleton(FirstLegal):
    def __deepcopy__(self, memo):
        return self


@pytest.mark.parametrize("kind", [Locked, Singleton])
def test_an_agent_that_cannot_be_copied_holds_one_seat_unless_it_is_trusted(kind):
    agent, kuhn = kind(), {"game": "openspiel:kuhn_poker", "games": 4}
    with pytest.raises(InputError, match=r"cannot be copied.*several seats.*trust"):
        match(agent, agent, **kuhn)
    assert match(agent, agent, trust=True, **kuhn).games == 4
    assert match(agent, "random", **kuhn).games == 4


def test_one_callable_under_two_names_is_copied_too(monkeypatch):
    class Notes:
        def __init__(self):
            self.seats = []

        def choose(self, observation, mask):
            self.seats.append(observation[:2].argmax())
            return mask.argmax()

    monkeypatch.setattr(faulty, "notes", Notes(), raising=False)
    match("faulty:notes.choose", "faulty:notes.choose", game="openspiel:kuhn_poker", games=4)
    assert faulty.notes.seats == [0, 0, 1, 1]  # one seat in each pass, and not both


@pytest.mark.parametrize("tool", [match, tournament])
def test_every_pass_of_every_block_has_a_new_seed_that_numpy_takes(tool, tmp_path):
    class Noting(Spy):
        def act(self, observations, action_masks, game_ids):
            return action_masks.argmax(axis=1)

    options = {"out": tmp_path} if tool is tournament else {}
    tool(spy := Noting(), "random", game="openspiel:kuhn_poker", games=8192, **options)
    seeds = [seed for _, seed in spy.log]
    assert len(set(seeds)) == len(seeds) == (4 if tool is match else 64) and max(seeds) < 2**31


def test_a_sealed_match_has_unrelated_deals_and_can_be_played_again():
    def hands(**options):
        result = match(spy := Spy(), "random", games=40, rules=Rules(max_turns=1), **options)
        seen = np.array([row for call in spy.log if call[0] != "reset" for row in call[0]])
        return result, field(seen, "hand").tolist()

    (first, shown), (second, others) = hands(sealed=True), hands(sealed=True)
    assert min(first.seed, second.seed) > 2**64 and shown != others
    assert hands(sealed=True, seed=first.seed) == (first, shown)
    assert f"--sealed --seed {first.seed}" in str(first)
    # On mirrored deals, two agents that are alike split every deal exactly.
    game = load_game("openspiel:kuhn_poker")
    assert match(FirstLegal(), FirstLegal(), game=game, games=200).mean_reward.value == 0
    assert match(
        FirstLegal(), FirstLegal(), game=game, games=200, sealed=True, seed=1
    ).mean_reward.value


def test_a_sealed_match_can_go_to_workers():
    code, out, err = duwang(
        "match", "search@8", "random", "--sealed", "--games", 4, "--set", "start_hp=2"
    )
    assert code == 0 and "each on its own deal" in out, err


def test_a_callable_with_memory_is_copied_for_each_seat_too():
    match("random", "faulty:remembers", game="openspiel:kuhn_poker(players=3)", games=6)
    assert faulty.remembers.seats == {0, 1}  # it is the first of the copies in every lineup
