"""The table as a list of shapes, drawn as SVG or as pixels."""

import functools
import html
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from duwang_env.duwang.rendering import captions
from duwang_env.duwang.views import HIDDEN, View

WIDTH, HEIGHT = 640, 400
_CARD_WIDTH, _CARD_HEIGHT, _MARGIN = 52, 72, 20
_FELT, _PAPER, _BACK = "#1d5c45", "#fdfcf7", "#33497d"
_INK, _RED, _GOLD = "#1c1c1c", "#c0272d", "#ffd45e"

Points = list[tuple[float, float]]


class Polygon(NamedTuple):
    points: Points
    fill: str
    outline: str | None = None


class Text(NamedTuple):
    x: float
    baseline: float
    words: str
    size: int = 15
    fill: str = _PAPER


def _suit_outlines() -> dict[str, list[Points]]:
    """Suits as polygons within the unit circle, since a font may lack the symbols."""
    turns = [math.tau * step / 32 for step in range(32)]
    heart = [
        (math.sin(t) ** 3, (5 * math.cos(2 * t) + 2 * math.cos(3 * t) - 13 * math.cos(t)) / 16)
        for t in turns
    ]
    stem: Points = [(0, 0), (0.35, 1), (-0.35, 1)]
    leaves = [
        [(x + 0.46 * math.cos(t), y + 0.46 * math.sin(t)) for t in turns]
        for x, y in ((0, -0.5), (-0.48, 0.2), (0.48, 0.2))
    ]
    return {
        "S": [[(x * 0.9, -y * 0.8 - 0.1) for x, y in heart], stem],
        "H": [heart],
        "D": [[(0, -1), (0.75, 0), (0, 1), (-0.75, 0)]],
        "C": [*leaves, stem, [(0, -0.4), (0.4, 0.2), (-0.4, 0.2)]],
    }


_SUITS = _suit_outlines()


def _card(name: str, x: float, y: float, edge: str = _INK) -> Iterator[Polygon | Text]:
    right, bottom = x + _CARD_WIDTH, y + _CARD_HEIGHT
    corners = [(x, y), (right, y), (right, bottom), (x, bottom)]
    yield Polygon(corners, _BACK if name == HIDDEN else _PAPER, edge)
    if name != HIDDEN:
        colour = _RED if name[0] in "HD" else _INK
        yield Text(x + 4, y + 20, name[1:], 17, colour)
        for outline in _SUITS[name[0]]:
            yield Polygon([(x + 13 + 9 * dx, y + 36 + 9 * dy) for dx, dy in outline], colour)


def _scene(view: View) -> Iterator[Polygon | Text]:
    yield Polygon([(0, 0), (WIDTH, 0), (WIDTH, HEIGHT), (0, HEIGHT)], _FELT)
    yield Text(_MARGIN, 178, captions.heading(view))
    yield Text(_MARGIN, 202, captions.attack(view))
    yield Text(_MARGIN, 226, captions.prompt(view)[:60], fill=_GOLD)
    near = 1 if view.viewer == 1 else 0
    for player, caption_y, hand_y in ((1 - near, 30, 42), (near, 384, 288)):
        yield Text(_MARGIN, caption_y, captions.standing(view, player), 18)
        cards = captions.hand(view, player)
        pitch = min(_CARD_WIDTH + 6, (WIDTH - 2 * _MARGIN - _CARD_WIDTH) / max(len(cards) - 1, 1))
        for index, name in enumerate(cards):
            legal = name in view.legal
            x, y = _MARGIN + index * pitch, hand_y - 6 * legal
            yield from _card(name, x, y, _GOLD if legal else _INK)
        if laid := view.face_down[player]:
            yield from _card(laid, WIDTH - _MARGIN - _CARD_WIDTH, 200 if player == near else 128)
    if view.strike:
        yield from _card(view.strike, WIDTH - _MARGIN - 2 * _CARD_WIDTH - 10, 164)


def svg(view: View) -> str:
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" '
        f'viewBox="0 0 {WIDTH} {HEIGHT}" font-family="sans-serif" xml:space="preserve">'
    ]
    for shape in _scene(view):
        if isinstance(shape, Text):
            parts.append(
                f'<text x="{shape.x:.1f}" y="{shape.baseline:.1f}" font-size="{shape.size}" '
                f'fill="{shape.fill}">{html.escape(shape.words)}</text>'
            )
        else:
            points = " ".join(f"{x:.1f},{y:.1f}" for x, y in shape.points)
            stroke = f' stroke="{shape.outline}" stroke-width="2"' if shape.outline else ""
            parts.append(f'<polygon points="{points}" fill="{shape.fill}"{stroke}/>')
    return "".join([*parts, "</svg>"])


@functools.cache
def _font(size: int) -> Any:
    from PIL import ImageFont

    return ImageFont.load_default(size)


def pixels(view: View) -> np.ndarray:
    from PIL import Image, ImageDraw  # late, to keep start-up short

    image = Image.new("RGB", (WIDTH, HEIGHT))
    pen = ImageDraw.Draw(image)
    for shape in _scene(view):
        if isinstance(shape, Text):
            pen.text((shape.x, shape.baseline), shape.words, shape.fill, _font(shape.size), "ls")
        else:
            pen.polygon(shape.points, shape.fill)
            if shape.outline:
                pen.line([*shape.points, shape.points[0]], shape.outline, width=2)
    return np.array(image)
