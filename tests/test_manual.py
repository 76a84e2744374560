"""The manual's links lead somewhere, its contents are complete, and its examples load."""

import re
import textwrap
import tomllib
from collections import Counter

import markdown
import pytest

from edge.config.loading import load_config
from edge.config.tables import Config
from edge.notify.settings import load_notify_config
from tests.support.browser import browser  # noqa: F401
from tests.support.paths import ROOT

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]
CODE_BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```", re.DOTALL | re.MULTILINE)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return CODE_BLOCK.sub("", page.read_text(encoding="utf-8"))


def links(page):
    """The relative links, each as a path and an anchor."""
    for target in re.findall(r"]\(([^)\s]+)\)", prose(page)):
        if not re.match(r"\w+:", target):
            name, _, anchor = target.partition("#")
            yield ((page.parent / name).resolve() if name else page), anchor


def anchors(page):
    """As GitHub makes them: a repeated heading gets a number."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    counts = Counter(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)
    return {
        f"{name}-{number}" if number else name for name, count in counts.items() for number in range(count)
    }


def toml_examples(page):
    blocks = CODE_BLOCK.findall(page.read_text(encoding="utf-8"))
    return [textwrap.dedent(text) for _, language, text in blocks if language == "toml"]


@each_page
def test_links_lead_somewhere(page):
    broken = [
        f"{path.name}#{anchor}"
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_every_page_is_in_the_table_of_contents():
    listed = {path for path, _ in links(DOCS / "README.md")}
    assert set(DOCS.glob("*.md")) - listed == {DOCS / "README.md"}


@pytest.mark.parametrize(
    "example",
    [
        pytest.param(example, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, example in enumerate(toml_examples(page))
    ],
)
def test_examples_load(tmp_path, example):
    """A part of a site.toml is completed with a site, and with the sensors that its runways name."""
    tables = tomllib.loads(example)
    if not tables.keys() & set(Config.__struct_fields__):  # another kind of file, which need only be TOML
        return
    if any("reference" not in view for view in tables.get("camera", {}).get("view", [])):
        example += 'reference = ["added-by-capture.jpg"]\n'
    if "site" not in tables:
        example += '\n[site]\nid = "lest"\nlatitude = 42.9\nlongitude = -8.4\n'
    if "sensor" not in tables:
        positions = ("touchdown", "midpoint", "stop_end")
        named = {runway[at] for runway in tables.get("runway", []) for at in positions if at in runway}
        example += "".join(
            f'[[sensor]]\nname = "{name}"\ndriver = "fd12"\nport = "{name}"\n' for name in named
        )
    path = tmp_path / "site.toml"
    path.write_text(example, encoding="utf-8")
    is_centre = "notify" in tables and "latitude" not in tables.get("site", ["latitude"])
    assert (load_notify_config if is_centre else load_config)(path).site.id


@pytest.mark.slow
@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_the_card_for_controllers_prints_on_one_page(browser, paper):  # noqa: F811
    card = markdown.markdown((DOCS / "controllers.md").read_text(encoding="utf-8"), extensions=["tables"])
    style = "body { font: 11pt sans-serif } td, th { border: 1px solid; padding: 2px 6px }"
    page = browser.new_page()
    page.set_content(f"<!doctype html><style>{style} table {{ border-collapse: collapse }}</style>{card}")
    printed = page.pdf(format=paper, margin=dict.fromkeys(("top", "right", "bottom", "left"), "15mm"))
    assert len(re.findall(rb"/Type /Page\b", printed)) == 1
