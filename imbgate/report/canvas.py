"""matplotlib draws the shapes of a plot; the page adds their colours and all the text.

So plots follow the light or dark theme, and their labels stay real text, in any script and at any width.
"""

import io
import re
from xml.etree import ElementTree

import numpy as np
from markupsafe import Markup
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from imbgate.core.arrays import Floats

WIDTH, HEIGHT = 1000, 750

# Shapes, and not colours alone, tell the marks apart.
MARKS = {
    "tn": "h0",
    "tp": "h0",
    "fp": "m0-8 7.5 13h-15z",
    "fn": "m-7-7 14 14m0-14-14 14",
}

_SVG = "{http://www.w3.org/2000/svg}"


class Canvas:
    """One figure serves every plot of a page. An artist's `gid` becomes its CSS class."""

    def __init__(self) -> None:
        self._figure = Figure(figsize=(WIDTH / 72, HEIGHT / 72), frameon=False)
        self._figure.set_layout_engine("none")
        self.axes = self._figure.add_axes((0, 0, 1, 1))
        self.axes.set_axis_off()

    def take(self, x: tuple[float, float], y: tuple[float, float]) -> Markup:
        """What has been drawn, as bare SVG paths. The canvas is then empty."""
        self.axes.set(xlim=x, ylim=y)
        artists = [artist for artist in self.axes.get_children() if artist.get_gid()]
        classes = {artist.get_gid() for artist in artists}
        FigureCanvasSVG(self._figure).print_svg(svg := io.StringIO())  # type: ignore[no-untyped-call]
        for artist in artists:
            artist.remove()

        paths = []
        for group in ElementTree.fromstring(svg.getvalue()).iter(f"{_SVG}g"):
            if (name := group.get("id", "")) in classes:
                paths.append(
                    _path(name, "".join(_compact(path.get("d", "")) for path in group.findall(f"{_SVG}path")))
                )
        return Markup("").join(paths)

    def marks(self, outcome: str, x: Floats, y: Floats) -> Markup:
        """Points on the plot last taken. As one path they are a tenth the size of matplotlib's markers."""
        across, up = self.axes.transLimits.transform(np.column_stack([x, y])).T
        shape = MARKS[outcome]
        return _path(
            outcome,
            "".join(
                f"M{a * WIDTH:.1f} {(1 - u) * HEIGHT:.1f}{shape}"
                for a, u in zip(across.tolist(), up.tolist(), strict=True)
            ),
        )


def _path(name: str, outline: str) -> Markup:
    return Markup('<path class="{}" d="{}"/>').format(name, outline)


def _compact(outline: str) -> str:
    rounded = re.sub(r"-?\d+\.\d+", lambda number: f"{float(number[0]):.1f}".removesuffix(".0"), outline)
    return re.sub(r"\s*([MLz])\s*", r"\1", rounded)
