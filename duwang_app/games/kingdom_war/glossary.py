"""What the cards, generals and markers in a view do, for the terminal's help."""

from collections.abc import Iterator

from duwang_app.games.kingdom_war.narrator import WarNarrator
from duwang_app.presenter import Topic
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.definitions import CardKind, Skill
from duwang_env.kingdom_war.views import View


class Glossary:
    """A card or skill with no `text` is described by what its definition declares."""

    def __init__(self, content: Content, narrator: WarNarrator) -> None:
        self._narrator, self._words = narrator, narrator.words
        self._kinds = content.kinds | {card.name: card.kind for card in content.cards}
        self._generals = {general.name: general for general in content.generals}
        self._granted = content._granted
        self._skills = {str(skill): skill for skill in content.skills}

    def explain(self, name: str) -> str:
        """As the narrator's, with nothing left undescribed."""
        text = self._narrator.explain(name)
        if general := self._generals.get(name):
            silent = (each for each in general.skills if not self._narrator.explain(str(each)))
            return " ".join([text.rstrip(), *map(self._outline_skill, silent)])
        if name in self._kinds:
            return text or self._outline_kind(self._kinds[name])
        return text or (self._outline_skill(self._skills[name]) if name in self._skills else "")

    def _outline_skill(self, skill: Skill) -> str:
        words = self._words
        if skill.converts:
            kinds = self._narrator.listed(each.kind for each in skill.converts)
            facts = [words("glossary.converts", kinds=kinds)]
        else:
            facts = [words("glossary.moment", moment=skill.moment.replace("_", " "))]
        traits = {"passive": skill.passive, "once": skill.once_a_game}
        traits[f"only_{skill.only_as}"] = bool(skill.only_as)
        facts += [words(f"glossary.{key}") for key, holds in traits.items() if holds]
        if skill.hp:
            facts.append(words("glossary.hp", hp=f"{skill.hp:+}"))
        return words("glossary.skill", name=skill.name, facts=words("table.comma").join(facts))

    def _outline_kind(self, kind: CardKind) -> str:
        words = self._words
        facts = [words(f"glossary.{kind.category}", reach=kind.reach)]
        if kind.counts_as != kind.name:
            facts.append(words("glossary.counts_as", kind=self._narrator.name(kind.counts_as)))
        if kind.recast:
            facts.append(words("glossary.recast"))
        return " ".join([*facts, *(self.explain(str(each)) for each in kind.skills)])

    def topics(self, view: View) -> Iterator[Topic]:
        """One each for generals, cards and markers, if any are in view."""
        own = view.seats[view.viewer].hand if isinstance(view.viewer, int) else ()
        names = [*own, *view.offer, *view.in_play]
        names += dict(view.peeked).values()
        markers = [marker for seat in view.seats for marker in seat.markers]
        if asked := view.asked:
            names += [asked.about or "", *asked.options, *asked.chosen]
        for seat in view.seats:
            names += [*seat.generals, *seat.hand, *seat.equipment, *dict(seat.judge_zone)]
            names += [card for _, pile in seat.piles for card in pile]
        kinds = [self._kinds[name].name for name in names if name in self._kinds]
        if view.last_stand and "peach" in kinds:
            kinds.append("wine")
        marks = (mark for seat in view.seats for mark, _ in seat.marks)
        granted = [str(self._granted[mark]) for mark in marks if mark in self._granted]
        texts = {
            "generals": {name: self.explain(name) for name in names if name in self._generals},
            "granted": {name: self.explain(name) for name in granted},
            "cards": {name: self.explain(name) for name in kinds},
            "markers": {name: self._words(f"glossary.{name}_marker") for name in markers},
        }
        for heading, entries in texts.items():
            if entries:
                lines = [f"  {self._narrator.name(name)}: {text}" for name, text in entries.items()]
                yield Topic(self._words(f"glossary.{heading}"), lines)
