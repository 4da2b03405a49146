"""Kingdom War's side of the lab. One agent plays every seat as it is, and nobody is retrained."""

import json
from collections.abc import Mapping
from pathlib import Path

from duwang_env import InputError
from duwang_env.core.errors import whole_number
from duwang_env.core.validation import typed_value
from duwang_env.kingdom_war.content import FORMAT as CONTENT_FORMAT
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.names import names_of
from duwang_env.kingdom_war.options import COMMANDS, FORMAT, Options
from duwang_env.kingdom_war.spec import KingdomWarSpec
from duwang_env.kingdom_war.spreadsheets import is_spreadsheet
from duwang_training.games.kingdom_war.lab import report, untaken, untaken_report
from duwang_training.games.kingdom_war.lab.card_worth import Cards
from duwang_training.games.kingdom_war.lab.cards import card_figures, kind_in_deck, with_copies
from duwang_training.games.kingdom_war.lab.generals import Generals
from duwang_training.games.kingdom_war.lab.offers import moves_of
from duwang_training.games.kingdom_war.lab.sheets import sheets
from duwang_training.games.kingdom_war.lab.tally import CONCEPTS, TableTally, groups_of
from duwang_training.lab.arms import Arm
from duwang_training.lab.counts import Counts, share
from duwang_training.lab.figures import NUMBER, SHARE, Figure, Metric, Section
from duwang_training.lab.game import Lab, Value
from duwang_training.lab.measured import Measured, Reading
from duwang_training.lab.plan import GIVEN_PRESETS
from duwang_training.lab.work import Work
from duwang_training.reports.words import Finding, Words
from duwang_training.stats.intervals import rate

_HP, _COPIES, _COMMAND = "hp.", "copies.", "command_table."


class KingdomWarLab(Lab[KingdomWarSpec]):
    """Beside the options, a sweep or a search may change `content`, `hp.NAME` or `copies.KIND`."""

    headline = ("turns", "no_winner", "win_rate", "seat.0.win_rate")
    drafts = ("random", "agent")
    implied_control = False  # other options, such as the seats, are seldom meant as a variant
    job_games = 60
    cached = True
    player = "master"
    presets = GIVEN_PRESETS
    by_reward = False

    def __init__(self, game: KingdomWarSpec) -> None:
        super().__init__(game)
        on = {"command_egg": game.rules.command_eggs, "defector": game.rules.fence_sitter_defects}
        concepts = (each for each in CONCEPTS if on.get(each, True))
        self.counters = [f"concept.{name}" for name in concepts]
        self.own_moves = list(map(str, moves_of(game.content)))
        self.default_search = {
            "markers_once": [False, True],
            "command_eggs": [False, True],
            "draft_size": [5, 6],
            "last_stand_per_reshuffle": [1, 2, 3],
            "gift_limit": [1, 2, 3],
            "fence_sitter_defects": [False, True],
        }
        self._loaded: dict[str, Content] = {}  # loading a module runs it

    def tally(self, games: int, draft: str | None, examples: bool) -> TableTally:
        return TableTally(games, random_draft=draft == "random")

    def figures(self, counts: Counts) -> dict[str, Figure]:
        figures = {"turns": Figure(NUMBER, counts.per_game("turns"))}
        for group, names in groups_of(self.game.content).items():
            for member in (f"{group}.{name}" for name in names):
                wins, seats = counts[f"{member}.wins"], counts[f"{member}.seats"]
                figures[f"{member}.win_rate"] = Figure(SHARE, share(wins, seats))
                figures[f"{member}.seats"] = Figure(SHARE, rate(seats, self.game.seats))
        return figures | super().figures(counts) | card_figures(counts, self.game)

    def metrics(self) -> dict[str, Metric]:
        groups = groups_of(self.game.content)
        rates = [f"{group}.{n}.win_rate" for group in ("faction", "kind") for n in groups[group]]
        own = {"turns": Metric("turns", NUMBER)} | {name: Metric(name, SHARE) for name in rates}
        return own | super().metrics()

    def components(self, arm: Arm, kind: str, given: object) -> Generals | Cards:
        return (Cards if kind == "card" else Generals)(arm, self.game, given)

    def follow_up(self, arm: Arm, found: Measured) -> Work[list[Reading]]:
        return untaken.tested(arm, found)

    def changed(self, setting: Mapping[str, Value]) -> KingdomWarSpec:
        options, content = dict(setting), self.game.content
        if (source := options.pop("content", None)) is not None:
            if (source := str(source)) not in self._loaded:
                self._loaded[source] = _other_content(content, source)
            content = self._loaded[source]
        for field in (each for each in setting if each.startswith(_HP)):
            content = _with_hp(content, field.removeprefix(_HP), options.pop(field))
        for field in (each for each in setting if each.startswith(_COPIES)):
            count = whole_number(field, options.pop(field), 0)
            content = with_copies(content, field.removeprefix(_COPIES), count)
        return self.game.with_content(content).with_changes(options)

    def value_of(self, field: str) -> Value | None:
        if field == "content":
            return "standard" if self.game.content is Content.standard() else None
        if field.startswith(_HP):
            name = names_of("general", self.game.content.generals).get(field.removeprefix(_HP))
            return next((each.hp for each in self.game.content.generals if each.name == name), None)
        if field.startswith(_COPIES):
            kind = kind_in_deck(self.game.content, field.removeprefix(_COPIES))
            return sum(card.kind.name == kind for card in self.game.content.cards)
        if field.startswith(_COMMAND):
            return _command(self.game.rules, field)
        return super().value_of(field)

    def checked_value(self, field: str, value: object) -> Value:
        if field == "content":
            if not isinstance(value, str | Path):
                raise InputError(f"content must be a name or a path, not {value!r}")
            return str(value)
        for prefix, span in {_HP: (1, 20), _COPIES: (0, 1000)}.items():
            if str(field).startswith(prefix):
                number = typed_value(value) if isinstance(value, str) else value
                return whole_number(field, number, *span)
        if str(field).startswith(_COMMAND):
            return _command(Options.from_dict({field: value}), field)
        if field == "command_table":
            raise InputError("vary one entry of command_table at a time, as in command_table.K")
        return super().checked_value(field, value)

    def check_search(self, allowed: Mapping[str, list[Value]]) -> None:
        """A search skips whatever is impossible, so a misspelt general or file would go unseen."""
        for field in (each for each in allowed if each.startswith(("content", _HP, _COPIES))):
            for value in allowed[field]:
                try:
                    self.changed({field: value})
                except InputError as error:
                    raise InputError(f"search.{field}: {error}") from None

    def rules_files(self) -> dict[str, str]:
        """With content.json for `--content`, unless the content is the standard one."""
        fields = {"format": FORMAT} | self.game.changes()
        fields.pop("command_table", None)
        fields |= {_COMMAND + key: each for key, each in self.game.rules.command_table.items()}
        lines = [f"{name} = {json.dumps(value)}\n" for name, value in fields.items()]
        data, standard = self.game.content.to_dict(), Content.standard().to_dict()
        if data == standard:
            return {"rules.toml": "".join(lines)}
        if self.game.fingerprint():  # the file extends the standard content
            lines.insert(0, "# Play it with --content content.json.\n")
            data |= {name: dict.fromkeys(standard[name], False) | data[name] for name in standard}
        else:
            lines.insert(0, '# In your module, end content with .extended("content.json").\n')
        written = json.dumps({"format": CONTENT_FORMAT} | data, indent=2, ensure_ascii=False)
        return {"rules.toml": "".join(lines), "content.json": written + "\n"}

    def texts(self, language: str) -> Mapping[str, str]:
        texts = report.texts(self.game.content, language)
        return untaken_report.move_names(self.game.content, language, texts) | texts

    def findings(self, studied: Measured) -> list[Finding]:
        return report.findings(studied, self.game.content) + untaken_report.findings(studied)

    def sections(self, studied: Measured) -> list[Section]:
        return [*report.sections(studied, self.game.content), untaken_report.section(studied)]

    def tables(self, studied: Measured, words: Words) -> dict[str, bytes]:
        return sheets(studied, self.game.content, words)


def _other_content(own: Content, source: str) -> Content:
    """A spreadsheet has no code, so it takes the skills and kinds of card of the game's own."""
    if is_spreadsheet(source):
        return own._with_only(own._data | Content.standard()._data).extended(source)
    return Content.load(source)


def _with_hp(content: Content, typed: str, hp: Value) -> Content:
    rows, general = content.to_dict()["generals"], names_of("general", content.generals)[typed]
    return content.extended({"generals": {general: rows[general] | {"hp": hp}}})


def _command(options: Options, field: str) -> str:
    """The effect of the rank or suit that the field names."""
    key = field.removeprefix(_COMMAND).upper()
    return options.command_table.get(key, COMMANDS.get(key, ""))
