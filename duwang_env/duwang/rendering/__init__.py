"""A view of the table as text, SVG or pixels. Nothing here can see more than the view."""

import numpy as np

from duwang_env.core.errors import one_of as one_of
from duwang_env.duwang.rendering import captions, pictures
from duwang_env.duwang.views import View

text, svg, pixels = captions.text, pictures.svg, pictures.pixels


def render(view: View, mode: str | None) -> str | np.ndarray | None:
    if mode == "human":
        print(text(view), end="\n\n")
    if mode == "rgb_array":
        return pixels(view)
    return text(view) if mode == "ansi" else None
