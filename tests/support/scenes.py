"""The public `Position`, with the table open to tests of the engine itself."""

from duwang_env.kingdom_war_v0 import Content, Position, Skill

CONTENT = Position("wei shu wu").game.content  # the standard one, with the plain generals


class Scene(Position):
    @property
    def table(self):
        return self._table


def with_hero(*skills, **more):
    hero = {"factions": ["wei"], "hp": 4, "skills": [each.name for each in skills]}
    return Content.standard().extended({"generals": {"hero": hero}}, skills=skills, **more)


def hero(moment, effect, seats="hero shu wu qun", **details):
    """A position in which the general `hero` has one skill, `mine`, which is passive."""
    mine = Skill("mine", moment, effect, **{"passive": moment != "play"} | details)
    return Scene(seats, with_hero(mine))
