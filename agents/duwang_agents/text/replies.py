"""Finding the move in a reply. One that is only mentioned, as in reasoning, is not chosen."""

import re
import unicodedata
from collections.abc import Mapping

_LONGEST_ENDING = 20_000  # characters of a reply that are read
_THOUGHT = re.compile(r"(?is)^.*</(?:think|thinking|reasoning)>|<(?:think|thinking|reasoning)>.*")
_WRAPPED = re.compile(r"\\(?:text|textbf|mathrm|texttt)\{([^{}\n]*)\}")
_MARKED = re.compile(r"\\boxed\{([^{}\n]*)\}|<(?:move|answer)>\s*([^<\n]*)\s*</\w+>")
_MARKS = "*_`\"'$[]{}<>\u201c\u201d\u2018\u2019\u300c\u300d\u3010\u3011"
_MARK = f"[ {re.escape(_MARKS)}]{{0,8}}"
# The start of a line or a sentence, so that "their last move: S4" is no answer.
_START = rf"(?:^[#>+-]{{0,6}}|[.!?,;{{\u3002]){_MARK}(?:(?:so|therefore|then|now|所以|因此),? ?)?"
_LABEL = re.compile(
    rf"{_START}(?:(?:my|the|final|best|chosen) |我的|最终|最佳){{0,3}}"
    rf"(?:move|answer|action|choice|着法|答案|选择){_MARK}(?::|=| is\b:?|是:?)"
    rf"(?:{_MARK}(?:move|着法){_MARK}:)?",  # a small model may copy the label from the prompt too
    re.IGNORECASE | re.MULTILINE,
)
_SAYING = re.compile(
    rf"{_START}(?:I(?: will|'ll)? (?:play|choose|pick|select) |我(?:选择|选|打出|出))",
    re.IGNORECASE,
)
_DENIAL = re.compile(r"(?i)(?:\bnot\b|n't\b|\bavoid\b|不).*:$")
_VERB = re.compile(r"^(?:- |(?:I (?:will )?)?(?:play|choose) )", re.IGNORECASE)
# What may follow a move's name: nothing, or the start of an explanation.
_AFTER = re.compile(
    rf"{_MARK}(?:$|[.!,;](?:{_MARK}$| |[^\x00-\x7f])|\u3002|:(?!\d)|\(|[\u2013\u2014]"
    r"|(?<= )(?:- |because\b|since\b))",
    re.IGNORECASE,
)


def _normal(text: str) -> str:
    """Without full-width forms, or the selector that phones add to a suit's symbol."""
    return unicodedata.normalize("NFKC", text).replace("\ufe0f", "")


def move_in(reply: str, moves: Mapping[str, int]) -> int | None:
    """The action that a reply chooses, of `moves` by name, or None.

    The last "Move: NAME" decides, even if it is not legal. Without one, a move counts if it is
    alone on the first or last line, or if the last sentence is like "I play NAME".
    """
    names = {_normal(name): action for name, action in moves.items()}
    text = _normal(_THOUGHT.sub("", reply)[-_LONGEST_ENDING:])
    text = _MARKED.sub(lambda found: f"\nMove: {found[1] or found[2]}\n", _WRAPPED.sub(r"\1", text))
    lines = [" ".join(line.split()) for line in text.splitlines()]
    lines = [line for line in lines if line.strip("`{}$ ") and not line.startswith("```")]
    if not lines:
        return None
    text = "\n".join(lines)
    if labels := list(_LABEL.finditer(text)):
        answer, *below = text[labels[-1].end() :].split("\n")
        is_heading = not answer.strip("* ") and answer.strip() not in names
        return _first_named(below[0] if is_heading and below else answer, names)
    alone = [_first_named(line, names) for line in lines]
    if len(set(alone) - {None}) == 1:  # several would be a list of moves
        for at in (-1, 0):
            is_bare = len(lines) == 1 or not re.search(r"[:(\u2013\u2014]| - ", lines[at])
            is_denied = at and len(lines) > 1 and _DENIAL.search(lines[-2])
            if alone[at] is not None and is_bare and not is_denied:
                return alone[at]
    last_sentence = re.split(r"(?<=[.!?]) |\u3002(?!$)", lines[-1])[-1]
    saying = _SAYING.match(last_sentence)
    return _first_named(last_sentence[saying.end() :], names) if saying else None


def _first_named(text: str, names: Mapping[str, int]) -> int | None:
    """The move with which a line begins, unless it goes on to offer another."""
    bare = text.strip().lstrip(f" {_MARKS}")
    unmarked = text.strip().removeprefix("**").lstrip(" `")  # a name may itself begin with a mark
    for start in (text.strip(), unmarked, bare, _VERB.sub("", bare).lstrip(_MARKS)):
        if name := _longest_at(start, names):
            listed = re.match(rf"{_MARK}[,;]{_MARK}(?:(?:or|and) )?(.*)", start[len(name) :])
            return None if listed and _longest_at(listed[1], names) else names[name]
    return None


def _longest_at(text: str, names: Mapping[str, int]) -> str | None:
    """Case matters only between names that differ in nothing else, as bxc3 and Bxc3 do."""
    found = [
        name
        for name in names
        if text[: len(name)].lower() == name.lower() and _AFTER.match(text, len(name))
    ]
    longest = [name for name in found if len(name) == max(map(len, found))]
    if len({names[name] for name in longest}) > 1:
        longest = [name for name in longest if text.startswith(name)]
    return longest[0] if longest else None
