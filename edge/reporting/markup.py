"""HTML and SVG as a tree, so that every text and attribute is escaped when it is written."""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element


def element(tag: str, content: str | Iterable[Element] = "", /, **attributes: object) -> Element:
    """Write `class_` for class, and `text_anchor` for text-anchor."""
    node = Element(
        tag, {name.rstrip("_").replace("_", "-"): str(value) for name, value in attributes.items()}
    )
    if isinstance(content, str):
        node.text = content
    else:
        node.extend(content)
    return node


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], if_empty: str = "") -> Element:
    body = [
        element("tr", [element("td", "–" if cell is None else str(cell)) for cell in row]) for row in rows
    ]
    if not body:
        return element("p", if_empty)
    head = element("tr", [element("th", heading, scope="col") for heading in headings])
    return element(
        "div", [element("table", [element("thead", [head]), element("tbody", body)])], class_="scroll"
    )
