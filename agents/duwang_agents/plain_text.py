"""Any game in plain words: its rules, a seat's view, what has happened, and the legal moves."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from duwang_env.core.spec import GameSpec

_NOTHING = "-"
_LONGEST_CHANGE = 100  # characters


def rules_paragraphs(game: GameSpec) -> list[str]:
    """The game's description. A paragraph with no indented line or list is joined into one line."""
    paragraphs = (each.splitlines() for each in game.description.split("\n\n") if each.strip())
    return [
        ("\n" if any(line.startswith((" ", "-", "*")) for line in lines) else " ").join(lines)
        for lines in paragraphs
    ]


def rule_lines(game: GameSpec) -> list[str]:
    """Each rule with its value, as `--set` takes it."""
    rules = game.all_rules().items()
    return [f"{name} = {json.dumps(each, ensure_ascii=False, default=str)}" for name, each in rules]


def value_text(value: object) -> str:
    """One value of a view. An array of two axes or more takes several lines, as a board does."""
    if isinstance(value, np.ndarray) and value.ndim > 1:
        if value.ndim == 3 and value.shape[2] < value.shape[0]:  # its planes come last
            value = np.moveaxis(value, 2, 0)
        planes = value.reshape(-1, *value.shape[-2:]).tolist()
        return "\n\n".join(map(_grid, planes))
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, list | tuple):
        return ", ".join(map(value_text, value)) or _NOTHING
    return _NOTHING if value is None else str(value).strip("\n")


def _grid(rows: Sequence[Sequence[float]]) -> str:
    cells = [[value_text(float(number)) for number in row] for row in rows]
    width = max((len(cell) for row in cells for cell in row), default=0)
    return "\n".join(" ".join(cell.rjust(width) for cell in row) for row in cells)


def view_lines(view: object) -> list[str]:
    """A text for each entry of a dict, or one for any other view."""
    if not isinstance(view, Mapping):
        return [value_text(view)]
    texts = {key: value_text(value) for key, value in view.items()}
    return [f"{key}:\n{text}" if "\n" in text else f"{key}: {text}" for key, text in texts.items()]


def change_lines(before: object, after: object) -> list[str]:
    """What differs between two views that are dicts, in the entries that fit on a line."""
    if not (isinstance(before, Mapping) and isinstance(after, Mapping)):
        return []
    pairs = {key: (value_text(before.get(key)), value_text(new)) for key, new in after.items()}
    return [
        f"{key}: {old} → {new}"
        for key, (old, new) in pairs.items()
        if old != new and "\n" not in new and len(new) <= _LONGEST_CHANGE
    ]


def event_text(event: object, seat_names: Sequence[str]) -> str:
    """A move after its player's name. Any other event is as `str` gives it."""
    match event:
        case (int() as seat, str() as move):
            return f"{seat_names[seat]}: {move}"
        case (None, str() as outcome):
            return outcome
    return str(event)


def named_moves(names: Mapping[int, str]) -> dict[str, int]:
    """The actions by name, each on one line. One that has no name to itself gains its number."""
    tidy = {action: " ".join(name.split()) for action, name in names.items()}
    uses = Counter(tidy.values())
    return {
        name if name and uses[name] == 1 else f"{name} #{action}".strip(): action
        for action, name in tidy.items()
    }
