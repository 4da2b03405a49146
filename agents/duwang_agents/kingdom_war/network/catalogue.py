"""A content's cards, skills and generals as arrays, for the compiled code and the network."""

import functools
from collections import Counter
from typing import NamedTuple

import numpy as np

from duwang_agents.kingdom_war import card_values, classic
from duwang_agents.kingdom_war.network import names, records
from duwang_agents.kingdom_war.network.records import BITS
from duwang_agents.kingdom_war.properties import popularity, skill_value, skills_as, traits
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.definitions import SLOTS, Card, CardKind, General, Skill, plain_soldier
from duwang_env.kingdom_war.encoding import layout_of
from duwang_env.kingdom_war.engine.asking import WORDS
from duwang_env.kingdom_war.factions import CAREERIST
from duwang_env.kingdom_war.fields import SEAT_NAMES
from duwang_env.kingdom_war.options import RANKS, SUITS

_PROPERTY = {name: column for column, name in enumerate(names.PROPERTIES)}
_FLAG_OF_TRAIT = {
    **dict.fromkeys(("hurt", "before_hurt"), "reacts"),
    **dict.fromkeys(("need_dodge", "as dodge"), "dodges"),
    "targeted": "wary",
    "slash_limit": "unlimited",
    "passive": "passive",
}
_NAMED_FLAGS = ("vine", "shield", "blue_steel", "fan", "kongcheng", "qianxun", "weimu")
AS_SLASH, AS_DODGE, AS_OTHER = 1, 2, 4


class Tables(NamedTuple):
    """What the compiled code is given."""

    places: np.ndarray
    things: np.ndarray
    actions: np.ndarray
    cards: np.ndarray
    lasting: np.ndarray  # the thing of each of a seat's cells for cards
    fits: np.ndarray  # by thing and card: what a skill or a general can convert the card to
    lucky: np.ndarray  # likewise: 1 if it suits the seat that judges for the thing, and -1 if not
    companions: np.ndarray  # by two generals
    popularity: np.ndarray  # by kingdom: the first row, and the change without each general
    order_costs: np.ndarray  # of each effect of a command


def held_group(kind: CardKind) -> int:
    if kind.category in SLOTS:
        return names.HELD.index(kind.category)
    if kind.counts_as in names.HELD:
        return names.HELD.index(kind.counts_as)
    other = "inert" if not kind.effect else "harmful" if kind.intent < 0 else "helpful"
    return names.HELD.index(other)


class Catalogue:
    """Its *things* are nothing, then the words, kinds and skills, then each general as a main,
    each as a deputy, and a soldier.

    Attributes:
        names: By thing, its columns among `names.NAMES`. A general has those of its skills.
        properties: By thing, its `names.PROPERTIES`.
        columns: The column of each name.
    """

    def __init__(self, content: Content) -> None:
        self.content, self._layout = content, layout_of(content)
        words, own = (*WORDS, *content._choices), content._own_code()
        listed = (None, *words, *content.kinds.values(), *content.skills)
        self.thing_of: dict[object, int] = {each: at for at, each in enumerate(listed)}
        self.first_general, size = len(listed), len(listed) + 2 * len(content.generals) + 1
        self.columns = {word: names.column_of(word) for word in words}
        for each in (*content.kinds.values(), *content.skills):
            self.columns[each.name] = names.column_of(each.name, str(each) in own)
        for kind in content.kinds.values():  # a card's skill may never be asked about
            shipped = (skill.name for skill in kind.skills if str(skill) not in own)
            self.columns |= dict.fromkeys(shipped, self.columns[kind.name])
        self.names = np.zeros((size, names.NAMES), np.float32)
        self.properties = np.zeros((size, len(names.PROPERTIES)), np.float32)
        self._things = np.zeros(size, records.THING)
        self._things["group"] = names.HELD.index("inert")
        self._fits, self._lucky = np.zeros((2, size, len(content.cards)), np.int8)
        for word in words:
            self._describe(self.thing_of[word], records.WORD, [word], Counter(word=1))
        for kind in content.kinds.values():
            self._add_kind(kind)
        for skill in content.skills:
            self._add_skill(skill)
        for general in content.generals:
            self._add_general(general, "main")
            self._add_general(general, "deputy")
        self._add_general(plain_soldier(), "main")

    def general(self, general: General | None, place: str) -> int:
        """The thing. A soldier is described as a plain general, which training has often met."""
        if general is None or general.index < 0:
            return len(self.names) - 1
        return self.first_general + general.index + len(self.content.generals) * (place != "main")

    def _describe(self, at: int, sort: int, called: list[str], found: Counter[str]) -> None:
        self._things["sort"][at] = sort
        self.names[at, [self.columns[name] for name in called]] = 1
        for word, amount in found.items():
            if word in _PROPERTY:
                self.properties[at, _PROPERTY[word]] = amount
        flags = {_FLAG_OF_TRAIT[word] for word in found if word in _FLAG_OF_TRAIT}
        flags.update(name for name in called if name in _NAMED_FLAGS)
        self._things["flags"][at] |= sum(BITS[name] for name in flags)

    def _add_kind(self, kind: CardKind) -> None:
        at, group = self.thing_of[kind], held_group(kind)
        words = ["kind", kind.category, kind.element, f"card {names.HELD[group]}"]
        words += [word for skill in kind.skills for word in traits(skill)]
        numbers: dict[str, float] = {
            f"intent {kind.intent}": 1,
            "area": not kind.picks,
            "picks": kind.picks > 1,
            "recast": kind.recast,
            "travels": kind.travels,
            "range": min(kind.reach - 1, 5) / 2,
            "value": card_values.kind_value(kind) / 5,
        }
        self._describe(at, records.KIND, [kind.name], Counter(dict.fromkeys(words, 1) | numbers))
        flags = {
            kind.category: kind.category in BITS,
            "trick": kind.category in ("trick", "delayed"),
            "travels": kind.travels,
            "fire": kind.element == "fire" or kind.counts_as == "fire_attack",
            "thunder": kind.element == "thunder",
            "plain": kind.name in ("slash", "barbarians", "volley"),  # what Vine stops
        }
        thing, cells = self._things[at], self._layout.fields["seat_cards"].labels
        thing["flags"] |= sum(BITS[name] for name, holds in flags.items() if holds)
        thing["group"], thing["value"] = group, card_values.kind_value(kind)
        thing["intent"], thing["picks"] = np.sign(kind.intent), min(kind.picks, 9)
        thing["reach"] = min(kind.reach, 9)
        thing["cell"] = cells.index(kind.name) if kind.name in cells else -1
        if kind.category == "delayed":
            self._lucky[at] = [-1 if kind.strikes(card) else 1 for card in self.content.cards]

    def _add_skill(self, skill: Skill) -> None:
        at, kinds, cards = self.thing_of[skill], self.content.kinds, self.content.cards
        self._describe(at, records.SKILL, [skill.name], Counter(("skill", *traits(skill))))
        thing = self._things[at]
        thing["intent"] = np.sign(skill.intent)
        if way := next((each for each in skill.converts if kinds[each.kind].effect), None):
            thing["makes"], thing["cards"] = self.thing_of[kinds[way.kind]], min(way.count, 9)
        for way in (each for part in skill._parts for each in part.converts if not each.pile):
            bit = {"slash": AS_SLASH, "dodge": AS_DODGE}.get(way.kind, AS_OTHER)
            self._fits[at, [card.index for card in cards if way.fits(card)]] |= bit
        if suits := classic.LUCKY.get(skill.name):
            self._lucky[at] = [1 if suits(card) else -1 for card in cards]

    def _add_general(self, general: General, place: str) -> None:
        at, skills = self.general(general, place), skills_as(general, place)
        numbers: dict[str, float] = {
            "general": 1,
            "hp": min(general.hp_as[place], 8) - 3.5,
            "value": skill_value(general, place),
            "careerist": CAREERIST in general.factions,
            "two kingdoms": len(general.factions) > 1,
            "female": general.female,
        }
        found = Counter(word for skill in skills for word in traits(skill))
        self._describe(at, records.GENERAL, [s.name for s in skills], Counter({**found, **numbers}))
        thing, kingdoms = self._things[at], self.content.kingdoms
        thing["flags"] |= BITS["careerist"] * (CAREERIST in general.factions)
        thing["kingdoms"] = sum(1 << n for n, k in enumerate(kingdoms) if k in general.factions)
        thing["hp"], thing["general"] = general.hp_as[place], general.index
        thing["value"] = numbers["value"]
        for skill in skills:
            self._fits[at] |= self._fits[self.thing_of[skill]]
            self._things["general"][self.thing_of[skill]] = True

    def _action(self, option: object) -> tuple[int, int, int]:
        if isinstance(option, Card):
            return self.thing_of[option.kind], -1, option.index
        if isinstance(option, General):
            return self.general(option, "main"), -1, -1
        if option in SEAT_NAMES:
            return 0, SEAT_NAMES.index(option), -1
        return self.thing_of[option], -1, -1

    @functools.cached_property
    def tables(self) -> Tables:
        content, layout, generals = self.content, self._layout, self.content.generals
        lasting = layout.fields["seat_cards"].labels
        known = {name: where.start for name, where in layout.slices.items()} | {
            "lasting": len(lasting),
            "marks": len(layout.at.get("seat_marks", ())),
            "kingdoms": len(content.kingdoms),
            "kinds": len(content.kinds),
            "skills": len(content.skills),
            "generals": len(generals),
            "first_kind": self.thing_of[next(iter(content.kinds.values()))],
            "first_general": self.first_general,
            "first_card": layout.action_of[content.cards[0]],
            "slash": self.thing_of[content.kinds["slash"]],
        }
        cards = [
            (self.thing_of[card.kind], SUITS.index(card.suit), RANKS.index(card.rank), card.gift)
            for card in content.cards
        ]
        costs = card_values.ORDER_COSTS | {n: own.cost for n, own in content._commands.items()}
        return Tables(
            np.array([tuple(known.get(n, 0) for n in records.PLACES.names or ())], records.PLACES),
            self._things,
            np.array(list(map(self._action, layout.options)), records.ACTION),
            np.array(cards, records.CARD),
            np.array([self.thing_of[content.kinds[name]] for name in lasting], np.int64),
            self._fits,
            self._lucky,
            np.array([[other.name in one.companions for other in generals] for one in generals]),
            np.vstack(popularity(content)),
            np.array([costs.get(name, 0) for name in layout.fields["command"].labels], float),
        )


@functools.lru_cache(maxsize=32)
def catalogue_of(content: Content) -> Catalogue:
    return Catalogue(content)
