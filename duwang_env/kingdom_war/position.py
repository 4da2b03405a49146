"""A position set up by hand, in which to try a skill or a card."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any, Self, cast

from duwang_env.core.driver import AgentDriver, AgentLike
from duwang_env.core.errors import IllegalMoveError, InputError, one_of, unknown, whole_number
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.copying import snapshot_of
from duwang_env.kingdom_war.definitions import (
    SLOTS,
    SOLDIER,
    Card,
    Effect,
    Flow,
    General,
    plain_soldier,
)
from duwang_env.kingdom_war.encoding import layout_of
from duwang_env.kingdom_war.engine import turns
from duwang_env.kingdom_war.engine.asking import WORDS
from duwang_env.kingdom_war.engine.generals import reveal, set_generals
from duwang_env.kingdom_war.engine.moments import run, settle
from duwang_env.kingdom_war.engine.seat import Delayed, Seat
from duwang_env.kingdom_war.engine.table import EVENTS, PHASES, Event
from duwang_env.kingdom_war.factions import CAREERIST, can_pair
from duwang_env.kingdom_war.game import Game
from duwang_env.kingdom_war.game_setup import checked_content
from duwang_env.kingdom_war.options import Options, checked_options
from duwang_env.kingdom_war.playthrough import Playthrough
from duwang_env.kingdom_war.spec import KingdomWarSpec

_DONE = "done"


def _is_named(option: object, name: str) -> bool:
    if isinstance(option, Card):
        return name in (option.name, option.kind.name, option.suit + option.rank)
    return str(option) in (name, f"seat_{name}", f"skill_{name}")


class _SetUpGame(Game):
    def __init__(self, options: Options, content: Content) -> None:
        """There is no draft and no deal, so the content may be too small for either."""
        self.seed, self._layout = 0, layout_of(content)
        Playthrough.__init__(self, options, content, self.seed, {})

    def _begin(self, flow: Flow[None], moves: Sequence[str] = ()) -> None:
        if self._table.turn:  # before that, the flow is a whole game from its draft
            self._snapshot, self._table.on_pause = None, self._keep
            self._table.pauses += 1  # a table that has never paused would go back to its draft
            super()._begin(flow, moves)

    def _keep(self) -> None:
        self._snapshot = snapshot_of(self._table, len(self._moves))

    def _for_agents(self) -> Game:
        """The same position in a game that can be resampled, if its last pause leads there."""
        if self._snapshot:
            vars(twin := object.__new__(Game)).update(vars(self))
            with contextlib.suppress(IllegalMoveError):
                twin._replay(self._moves)
                if str(twin.view("referee")) == str(self.view("referee")):
                    return twin
        return self

    def _take_back(self) -> None:
        """After an error there is no deal to play the moves again from."""
        self._question = None

    def _sibling(self) -> Self:
        raise InputError(
            "a position was never dealt, so its game cannot be copied or replayed; an agent can "
            "look ahead only if it was set up first, and then begun with play, phase or turn"
        )


class Position:
    """A table in seat 0's turn, with empty hands, to set up and then play from.

    A card is named by its kind, its face or both: `dodge`, `H2` or `H2_dodge`. A move is a card, a
    seat's number, a skill or a word such as `yes`. Lists of either are text, parted by spaces. Each
    method that sets up or plays returns the position. `position[n]` is seat n, as a skill sees it.

    Args:
        seats: For each seat `main+deputy`, or the main alone. A kingdom stands for a plain general
            with 4 HP, as does a missing deputy; it is seen as a soldier. Both are revealed, unless
            `?` comes first.
        content: The generals and cards; by default the standard ones.
        **options: Fields of `Options`.

    Attributes:
        game: The `Game`, for its `view`, `observe` and `legal`. It cannot be copied or recorded.

    Example:
        >>> position = Position("shu guo_jia wu").hands("slash").play("slash 1")
        >>> position.asked
        (1, 'skill')
        >>> position.do("yes").sizes
        [0, 2, 0]
    """

    def __init__(self, seats: str, content: Content | None = None, **options: Any) -> None:
        named, content = seats.split(), checked_content(content)
        self.game: Game = _SetUpGame(checked_options(None, seats=len(named), **options), content)
        self._table = table = self.game._table
        table.pool, table.pile = list(content.generals), list(content.cards)[::-1]
        for seat, name in zip(table.seats, named, strict=True):
            main, _, deputy = name.lstrip("?").partition("+")
            first = self._general(main)
            second = self._general(deputy or first.factions[0].replace(CAREERIST, "qun"))
            if not can_pair(first.factions, second.factions):
                raise InputError(f"{first} and {second} cannot be main and deputy (K1)")
            set_generals(seat, first, second)
            seat.offer = []
            for post in () if name.startswith("?") else seat.posts:
                reveal(seat, post, markers=False)
                seat.pair_settled = table.vanguard_taken = True
        # For all that the others know, a hidden soldier is a general, which the pool then lacks.
        posts = [post for seat in self for post in seat.posts if not post.revealed]
        hidden = [post.general.name for post in posts if post.general]
        del table.pool[: hidden.count(SOLDIER)]
        table.turn, table.log, self._stacked = 1, [], list[Card]()
        self.run(None)

    def _general(self, name: str) -> General:
        """A plain one is in no roster, and goes by a name that every observation has room for."""
        pool, kingdoms = self._table.pool, self.game.content.kingdoms
        for each in pool:
            if name == each.name:
                pool.remove(each)
                return each
        if name in kingdoms:
            return plain_soldier(name)
        raise unknown("general, or one that is already seated,", name, [*map(str, pool), *kingdoms])

    def __getitem__(self, index: int) -> Seat:
        seats = self._table.seats
        return seats[whole_number("a seat", index, -len(seats), len(seats) - 1)]

    def __iter__(self) -> Iterator[Seat]:
        return iter(self._table.seats)

    def _take(self, names: str) -> list[Card]:
        pile, taken = self._table.pile, []
        for name in names.split():
            card = next(
                (c for c in pile[::-1] if _is_named(c, name) and c not in self._stacked), None
            )
            if card is None:
                raise InputError(f"the pile has no card {name}, or no more of them")
            pile.remove(card)
            taken.append(card)
        return taken

    def hands(self, *hands: str) -> Self:
        """Give the seats these cards, from seat 0 on."""
        for seat, names in enumerate(hands):
            self[seat].hand += self._take(names)
        return self

    def wearing(self, seat: int, cards: str) -> Self:
        """Equip a seat."""
        for card in self._take(cards):
            if card.kind.category not in SLOTS or not self[seat].has_room(card):
                raise InputError(f"{card} is not equipment, or its slot is taken")
            self[seat].equipment[card.kind.category] = card
        self[seat].refresh()
        return self

    def facing(self, seat: int, cards: str) -> Self:
        """Put delayed tricks in a seat's judge zone, the oldest first."""
        for card in self._take(cards):
            if card.kind.category != "delayed":
                raise InputError(f"{card} is not a delayed trick")
            self[seat].judge_zone.append(Delayed(card.kind, [card]))
        return self

    def hp(self, *values: int) -> Self:
        """Set the seats' HP, from seat 0 on. One at 0 or below does not begin dying."""
        for seat, value in enumerate(values):
            self[seat].hp = whole_number("hp", value, -100)
        return self

    def top(self, cards: str) -> Self:
        """Stack the pile. The first card named is drawn first."""
        self._stacked = self._take(cards)
        self._table.pile += self._stacked[::-1]
        return self

    def run(self, effect: Effect, moves: str = "") -> Self:
        """Begin any effect, such as `effects.damage(position[0], position[1])`, and `do` moves."""

        def then_settle() -> Flow[None]:
            yield from run(effect)
            yield from settle(self._table)

        if callable(effect):
            raise InputError("run takes a call, as in effects.lose_hp(position[0]), not a function")
        self._table.effects_run = 0
        self.game._begin(then_settle())
        return self.do(moves)

    def phase(self, name: str, moves: str = "") -> Self:
        """Begin one phase of the turn, and `do` moves."""
        one_of("phase", name, PHASES[1:])
        self._table.phases_left = list(PHASES[PHASES.index(name) + 1 :])
        return self.run(turns.phase(self._table.owner, name), moves)

    def play(self, moves: str = "") -> Self:
        """Begin the Play phase, and `do` moves."""
        return self.phase("play", moves)

    def turn(self, moves: str = "") -> Self:
        """Begin a whole turn, which the others' follow, and `do` moves."""
        return self.run(turns.turns(self._table), moves)

    def _option(self, name: str) -> Any:
        question = self.game._question
        options = question.options if question else ()
        return next((each for each in options if _is_named(each, name)), None)

    def offers(self, move: str) -> bool:
        """Whether the move is legal now."""
        content = self.game.content
        things = (*self, *content.cards, *content.generals, *content.skills, *content._choices)
        if not any(_is_named(each, move) for each in (*WORDS, *things)):
            raise unknown("move", move, [*WORDS, *content.kinds, *map(repr, things)])
        return self._option(move) is not None

    def do(self, moves: str) -> Self:
        """Make moves, each for whichever seat is asked. A choice with one option is not asked."""
        for name in moves.split():
            if (option := self._option(name)) is None:
                asked = self.asked
                legal = "nobody is asked" if asked == _DONE else f"{asked} has {self.game.legal}"
                raise IllegalMoveError(f"{name} is not legal: {legal}")
            self.game.play(str(option))
        return self

    def move_of(self, agent: AgentLike, seed: int = 0) -> str:
        """The move that an agent, such as "master", would make for the seat that is asked."""
        game = cast(_SetUpGame, self.game)._for_agents()
        if game.player is None:
            raise InputError("nobody is asked; begin something first, as with play()")
        seat = self[game.player]
        if not seat.faction and all(each.name == SOLDIER for each in seat.drafted):
            raise InputError(f"{seat} cannot see its own kingdom; reveal it, or name a general")
        driver = AgentDriver(agent, KingdomWarSpec(game.options, game.content))
        driver.reset(whole_number("seed", seed, 0))
        return game._name(driver.choose(game, 0))

    @property
    def asked(self) -> tuple[int, str] | str:
        """The seat and its question, or "done" once what was begun is over."""
        question = self.game._question
        return (question.seat.index, question.kind) if question else _DONE

    @property
    def seats_offered(self) -> list[int]:
        return sorted(int(name[5:]) for name in self.game.legal if name.startswith("seat_"))

    @property
    def hps(self) -> list[int]:
        return [seat.hp for seat in self._table.seats]

    @property
    def sizes(self) -> list[int]:
        """Of the hands."""
        return [len(seat.hand) for seat in self._table.seats]

    def hand(self, seat: int) -> list[str]:
        """The kinds of card in a seat's hand, sorted."""
        return sorted(card.kind.name for card in self[seat].hand)

    def worn(self, seat: int) -> list[str]:
        """The kinds of card that a seat has equipped, sorted."""
        return sorted(card.kind.name for card in self[seat].equipment.values())

    def noted(self, kind: str) -> list[Event]:
        """The events of one kind so far."""
        if kind not in EVENTS:
            raise unknown("kind of event", kind, EVENTS)
        return [event for event in self.game.events("referee") if event.kind == kind]
