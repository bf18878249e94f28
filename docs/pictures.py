"""Draws the pictures of pcfgs.md: ``python docs/pictures.py``.

Every tree and number in them comes from pcfgrs, under the grammar that the page itself shows.
"""

import re
from fractions import Fraction
from pathlib import Path

from pcfgrs import Grammar, Parser
from pcfgrs.parser import Chart

DOCS = Path(__file__).parent
SENTENCE = "police chase thieves on bikes"
BLUE, ORANGE, YELLOW, GREY = "#cfe6f5", "#fbdcc4", "#fdf3b8", "#666"


def pictures() -> dict[str, str]:
    """The SVG text of each picture, by its file's name."""
    page = (DOCS / "pcfgs.md").read_text(encoding="utf-8")
    parser = Parser(Grammar.from_string("\n".join(re.findall(r"(?m)^\.\.\. (.* -> .*)", page))))
    verb, noun = (parse.tree for parse in parser.kbest(SENTENCE, 2))
    chart = parser.chart(SENTENCE)
    return {
        "pcfgs-verb-attachment.svg": verb.to_svg(mark=(1, 0)) + "\n",
        "pcfgs-noun-attachment.svg": noun.to_svg(mark=(1, 1)) + "\n",
        "pcfgs-table.svg": table(chart),
        "pcfgs-inside-outside.svg": triangles(chart),
    }


def table(chart: Chart) -> str:
    """The inside probabilities, with the two ways to build the VP over words 1 to 5 in colour."""
    left, top, width, height = 64, 52, 96, 46
    colours = {(1, 5): YELLOW, (1, 2): BLUE, (2, 5): BLUE, (1, 3): ORANGE, (3, 5): ORANGE}
    size = len(chart.tokens)
    shapes = []
    for start, word in enumerate(chart.tokens):
        middle, y = left + start * width + width // 2, top + start * height
        shapes += [
            text(middle, top - 30, word, 'font-style="italic"'),
            text(middle, top - 10, f"end {start + 1}", f'fill="{GREY}"'),
            text(left // 2, y + 28, f"start {start}", f'fill="{GREY}"'),
        ]
        for end in range(start + 1, size + 1):
            x, colour = left + (end - 1) * width, colours.get((start, end), "white")
            box = f'x="{x}" y="{y}" width="{width}" height="{height}"'
            shapes.append(f'<rect {box} fill="{colour}" stroke="{GREY}"/>')
            for symbol, entry in chart.cells.get((start, end), {}).items():
                shapes.append(text(x + width // 2, y + 28, f"{symbol} {fraction(entry.inside)}"))
    return svg(left + size * width + 12, top + size * height + 12, shapes)


def triangles(chart: Chart) -> str:
    """What lies inside and outside the NP over words 2 to 5."""
    entry = chart[2, 5, "NP"]
    shapes = [
        f'<path d="M270 30L20 230H220L400 134Z" fill="{ORANGE}" stroke="{GREY}"/>',
        f'<path d="M400 134L220 230H520Z" fill="{BLUE}" stroke="{GREY}"/>',
        text(270, 22, "S"),
        text(418, 130, "NP"),
        text(236, 140, f"outside {fraction(entry.outside)}"),
        text(384, 204, f"inside {fraction(entry.inside)}"),
    ]
    for position in range(len(chart.tokens) + 1):
        shapes.append(text(20 + 100 * position, 250, str(position), f'fill="{GREY}"'))
    for position, word in enumerate(chart.tokens):
        shapes.append(text(70 + 100 * position, 250, word, 'font-style="italic"'))
    return svg(540, 264, shapes)


def fraction(number: float) -> Fraction:
    return Fraction(number).limit_denominator()


def text(x: int, y: int, content: str, style: str = 'fill="black"') -> str:
    return f'<text x="{x}" y="{y}" {style}>{content}</text>'


def svg(width: int, height: int, shapes: list[str]) -> str:
    size = f'width="{width}" height="{height}"'
    font = 'font-family="Helvetica, Arial, sans-serif" font-size="14" text-anchor="middle"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width} {height}" {font}>'
    return "\n".join([head, f'<rect {size} fill="white"/>', *shapes, "</svg>\n"])


if __name__ == "__main__":
    for name, picture in pictures().items():
        (DOCS / name).write_text(picture, encoding="utf-8")
