"""Kingdom War positions that read like a table, and moves by their everyday names."""

from duwang_env.kingdom_war.definitions import Card
from duwang_env.kingdom_war.engine import turns
from duwang_env.kingdom_war.engine.asking import Question
from duwang_env.kingdom_war.engine.generals import reveal, set_generals
from duwang_env.kingdom_war.engine.play_phase import play_phase
from duwang_env.kingdom_war.engine.table import Delayed
from duwang_env.kingdom_war.factions import KINGDOMS
from duwang_env.kingdom_war_v0 import Content, Game, Options

# Generals with 4 HP and no skill, so that a scene holds only what it names.
PLAIN = {
    f"{kingdom}_{number}": {"factions": [kingdom], "hp": 4, "skills": []}
    for kingdom in KINGDOMS
    for number in range(12)
}
CONTENT = Content.standard().extended({"generals": PLAIN})


class Scene:
    """`Scene("guo_jia shu ?wu wei+jiang_wei")` seats four players with empty hands.

    A kingdom stands for a plain general, a missing deputy is a plain one, and ? hides both.
    A card is named by its kind, its face (H2), or both (H2_dodge).
    """

    def __init__(self, seats, content=CONTENT, **options):
        named = seats.split()
        self.game = Game(Options(seats=len(named), **options), seed=0, content=content)
        self.table = table = self.game._table
        table.pool, table.pile = list(content.generals), list(content.cards)[::-1]
        for seat, name in zip(table.seats, named, strict=True):
            main, _, deputy = name.lstrip("?").partition("+")
            first = self._general(main)
            kingdom = first.factions[0].replace("careerist", "qun")
            set_generals(seat, first, self._general(deputy or kingdom))
            seat.offer = []
            for post in () if name.startswith("?") else seat.posts:
                reveal(seat, post, markers=False)
                seat.pair_settled = table.vanguard_taken = True
        table.pool = [each for each in table.pool if each.name not in PLAIN]
        table.turn, table.log, self._stacked = 1, [], []

    def _general(self, name):
        fits = (g for g in self.table.pool if name in (g.name, g.name.rpartition("_")[0]))
        self.table.pool.remove(general := next(fits))
        return general

    def __getitem__(self, index):
        return self.table.seats[index]

    def _take(self, name):
        card = next(c for c in self.table.pile[::-1] if _fits(c, name) and c not in self._stacked)
        self.table.pile.remove(card)
        return card

    def hands(self, *hands):
        for seat, names in zip(self.table.seats, hands, strict=False):
            seat.hand += map(self._take, names.split())
        return self

    def wearing(self, index, names):
        for card in map(self._take, names.split()):
            self[index].equipment[card.kind.category] = card
        self[index].refresh()
        return self

    def facing(self, index, names):
        cards = map(self._take, names.split())
        self[index].judge_zone += [Delayed(card.kind, [card]) for card in cards]
        return self

    def hp(self, *values):
        for seat, value in zip(self.table.seats, values, strict=False):
            seat.hp = value
        return self

    def top(self, names):
        """The first named is drawn first."""
        self._stacked = [self._take(name) for name in names.split()]
        self.table.pile += self._stacked[::-1]
        return self

    def run(self, flow, moves=""):
        """Begin any effect. When it is over, `asked` is "done"."""

        def then_wait():
            yield from flow or ()
            yield Question(self[0], "done", ["pass"], None, None, None, 0, ())

        self.game._begin(then_wait())
        return self.do(moves)

    def play(self, moves=""):
        """Begin seat 0's Play phase."""
        self.table.phase = "play"
        return self.run(play_phase(self[0]), moves)

    def phase(self, name, moves=""):
        return self.run(turns._PHASES[name](self[0]), moves)

    def turn(self, moves=""):
        """Begin seat 0's turn, and go on to the others'."""
        return self.run(turns.turns(self.table), moves)

    def _option(self, name):
        options = self.game._question.options
        spellings = (name, f"seat_{name}", f"skill_{name}")
        return next((o for o in options if str(o) in spellings or _fits(o, name)), None)

    def offers(self, name):
        return self._option(name) is not None

    def do(self, moves):
        for name in moves.split():
            assert self.offers(name), f"{name} is not among {self.game.legal} for {self.asked}"
            self.game.play(str(self._option(name)))
        return self

    @property
    def asked(self):
        question = self.game._question
        return "done" if question.kind == "done" else (question.seat.index, question.kind)

    @property
    def seats_offered(self):
        return sorted(int(name[5:]) for name in self.game.legal if name.startswith("seat_"))

    @property
    def hps(self):
        return [seat.hp for seat in self.table.seats]

    @property
    def sizes(self):
        return [len(seat.hand) for seat in self.table.seats]

    def hand(self, index):
        return sorted(card.kind.name for card in self[index].hand)

    def worn(self, index):
        return sorted(card.kind.name for card in self[index].equipment.values())

    def noted(self, kind):
        return [event for event in self.game.events("referee") if event.kind == kind]


def _fits(option, name):
    names = (option.name, option.kind.name, option.suit + option.rank) if is_card(option) else ()
    return name in names


def is_card(option):
    return isinstance(option, Card)
