"""Kingdom War's names and events in a person's language."""

from collections.abc import Iterable

from duwang_env.core.texts import card_text
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.content_data import shipped_chinese
from duwang_env.kingdom_war.definitions import GRANTED, Card, CardKind, General, Skill
from duwang_env.kingdom_war.engine.table import Event
from duwang_env.kingdom_war.factions import kind_of, sits_on
from duwang_env.kingdom_war.game import Game
from duwang_env.kingdom_war.names import display_name, listed_names
from duwang_env.kingdom_war.views import HIDDEN, Asked
from duwang_training.reports.words import Words

_NAME_A_SKILL = ("skill", "command", "disable", "name", "grant", "revoke")


class WarNarrator:
    """`you` is the reader's own seat, if they have one."""

    def __init__(self, content: Content, words: Words, you: int | None = None) -> None:
        self.words, self._names, self._you = words, listed_names(words.language), you
        self._kinds, self._generals = content.kinds, {each.name: each for each in content.generals}
        self._cards = {card.name: card for card in content.cards}
        self._skills = {skill.name: skill for skill in content.skills}
        self._commands, self._kingdoms = content._commands, content.to_dict().get("kingdoms", {})
        self._chinese, self._granted = content._chinese_words, content._granted
        owners: list[General | CardKind] = [*content.generals, *content.kinds.values()]
        self._owners = {
            name: [each for each in owners if skill in each.skills]
            for name, skill in self._skills.items()
        }

    def seat(self, index: int) -> str:
        return self.words("table.you" if index == self._you else "table.seat", seat=index)

    def _said(self, key: str) -> str:
        """A text that the catalogue may lack, as it does for a user's content."""
        return self.words(key) if key in self.words else ""

    def _word(self, name: str, chinese: str = "") -> str:
        return display_name(name, self.words.language, chinese)

    def _display_name(self, thing: General | CardKind | Skill) -> str:
        return self._word(thing.name, thing.chinese)

    def _kingdom(self, name: str) -> str:
        return self._word(name, self._kingdoms.get(name, {}).get("chinese", ""))

    def card(self, card: Card) -> str:
        gift = self.words("table.gift_mark") if card.gift else ""
        return f"{card_text(card.suit + card.rank)} {self._display_name(card.kind)}{gift}"

    def is_peach(self, name: str) -> bool:
        return name in self._cards and self._cards[name].kind.counts_as == "peach"

    def _is_named(self, skill: Skill) -> bool:
        """Whether it has a name of its own. Most of the standard ones go by their owner's."""
        owners = self._owners[skill.name]
        namesakes = {skill.name, shipped_chinese().get(skill.name)} & self._generals.keys()
        unnamed = namesakes or skill.name in self._names
        return bool(owners) and isinstance(owners[0], General) and not unnamed

    def skill(self, name: str) -> str:
        skill, owners = self._skills[name], self._owners[name]
        if name in self._names or not owners:
            return self._display_name(skill)
        if not self._is_named(skill):
            return self._display_name(owners[0])
        if len(owners) > 1:
            return self._display_name(skill)
        names = {"general": self._display_name(owners[0]), "skill": self._display_name(skill)}
        return self.words("table.skill", **names)

    def faction(self, faction: str) -> str:
        kingdoms = "/".join(map(self._kingdom, sits_on(faction)))
        founder = faction.partition(":")[2]
        return " ".join(filter(None, [kingdoms, self._kingdom(kind_of(faction)), founder]))

    def name(self, name: str) -> str:
        """The display name of a move, or of anything that a view names."""
        if name in self._cards:
            return self.card(self._cards[name])
        if name.startswith("seat_") and name[5:].isdecimal():
            return self.seat(int(name[5:]))
        if name.removeprefix("skill_") in self._skills and name.startswith("skill_"):
            return self.skill(name.removeprefix("skill_"))
        if name in self._granted:
            return self.words("table.granted", name=self.skill(name.removeprefix(GRANTED)))
        if name in self._chinese:
            return self._word(name, self._chinese[name])
        if thing := self._generals.get(name) or self._kinds.get(name):
            return self._display_name(thing)
        if name in self._skills and name not in self._names:  # a mark named after one
            return self._display_name(self._skills[name])
        return self._word(name)

    def listed(self, names: Iterable[str]) -> str:
        return self.words("table.comma").join(map(self.name, names))

    def _text(self, thing: Skill | CardKind) -> str:
        return thing.text or self._said(f"text.{thing.name}")

    def skills_of(self, general: General) -> str:
        """The text of each of its skills, after the skill's name if it has one."""
        return " ".join(
            self.words("table.named_text", name=self._display_name(each), text=self._text(each))
            if self._is_named(each)
            else self._text(each)
            for each in general.skills
            if self._text(each)
        )

    def explain(self, name: str) -> str:
        """The rules text of a card, general, skill or move; empty if it has none."""
        if name in self._cards or name in self._kinds:
            return self._text(self._cards[name].kind if name in self._cards else self._kinds[name])
        if general := self._generals.get(name):
            factions = "/".join(map(self._kingdom, general.factions))
            skills = self.skills_of(general)
            return self.words("table.general", factions=factions, hp=general.hp, skills=skills)
        if skill := self._skills.get(name.removeprefix("skill_")):
            owner = next(iter(self._owners[skill.name]), None)
            return self._text(skill) or (self._text(owner) if isinstance(owner, CardKind) else "")
        return self._said(f"text.{name}")

    def _subject(self, event: Event) -> str:
        name = event.name or ""
        if event.kind == "faction":
            return self.faction(name)
        if event.kind in _NAME_A_SKILL and name in self._skills:
            return self.skill(name)
        if event.kind == "order" and (own := self._commands.get(name)):
            return own.text or self._word(name)
        if event.kind in ("skip", "extra_phase"):
            return self.words(f"phase.{name}")
        return self.words(f"order.{name}") if event.kind == "order" else self.name(name)

    def event(self, event: Event) -> str:
        words, kind = self.words, event.kind
        name, cards = self._subject(event), self.listed(event.cards)
        if kind in ("use", "play"):
            plain = len(event.cards) == 1 and self._cards[event.cards[0]].kind.name == event.name
            name = cards if plain else f"{name} ({cards or words('event.virtual')})"
        if HIDDEN in event.cards:
            cards = words("event.hidden_cards", amount=len(event.cards))
        alone = not event.targets or (kind == "use" and event.targets == (event.seat,))
        return words(
            f"event.{kind}_alone" if alone and f"event.{kind}_alone" in words else f"event.{kind}",
            who="" if event.seat is None else self.seat(event.seat),
            whom=words("table.comma").join(map(self.seat, event.targets)),
            name=name,
            cards=cards,
            amount=event.amount,
        )

    def lines(self, events: list[Event]) -> list[str]:
        return [("\n" if each.kind == "turn" else "  ") + self.event(each) for each in events]

    def question(self, asked: Asked) -> str:
        kind = asked.kind
        if kind == "rescue" and asked.target == self._you:
            variant = "self"
        elif asked.about != f"skill_{asked.skill}":
            variant = (
                "again" if kind == "nullify" and asked.number else "" if asked.about else "plain"
            )
        elif kind == "give" and asked.target is None:
            variant = "anyone"
        else:  # a skill's own question
            variant = "card" if kind in ("target", "skill") and asked.chosen else "skill"
        if kind == "arrange" and "pass" not in asked.options:
            variant = "must"
        key = f"question.{kind}_{variant}"
        return self.words(
            key if key in self.words else f"question.{kind}",
            about=self.name(asked.about or ""),
            count=asked.number or 1,  # a skill may ask for one card without counting
            chosen=self.listed(asked.chosen),
            source="" if asked.source is None else self.seat(asked.source),
            target="" if asked.target is None else self.seat(asked.target),
        )

    def ending(self, game: Game) -> str:
        outcome = game.outcome
        if not (outcome and outcome.faction):
            return self.words(f"ending.{outcome.reason if outcome else 'unfinished'}")
        winners = (self.seat(seat) for seat, reward in enumerate(outcome.rewards) if reward > 0)
        seats = self.words("table.comma").join(winners)
        return self.words("ending.victory", faction=self.faction(outcome.faction), seats=seats)
