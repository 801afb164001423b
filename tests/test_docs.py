"""The manual's links lead somewhere, and the README's index has every page."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1].resolve()
README = ROOT / "README.md"
PAGES = sorted((ROOT / "docs").rglob("*.md"))


def without_code_blocks(text):
    return re.sub(r"(?ms)^ *```.*?^ *```$", "", text)


def relative_links(text):
    prose = re.sub(r"`[^`]*`", "", without_code_blocks(text))
    targets = re.findall(r"\]\(([^)\s]+)[^)]*\)", prose)
    return [target for target in targets if not re.match(r"[a-z]+:", target)]


def anchors(text):
    """The anchors that GitHub gives the headings. It numbers those that repeat."""
    found = set()
    for title in re.findall(r"(?m)^#+ (.+)$", without_code_blocks(text)):
        anchor = plain = re.sub(r"[^\w -]", "", title.strip().lower()).replace(" ", "-")
        repeats = 0
        while anchor in found:
            repeats += 1
            anchor = f"{plain}-{repeats}"
        found.add(anchor)
    return found


def broken_links(page):
    def resolves(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target.read_text("utf-8")))

    return [link for link in relative_links(page.read_text("utf-8")) if not resolves(link)]


@pytest.mark.parametrize("page", [README, *PAGES], ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_and_anchor_resolves(page):
    assert broken_links(page) == []


def test_the_index_lists_every_page():
    _, index = README.read_text("utf-8").split("\n## Manual\n")
    listed = {ROOT / link for link in relative_links(index)}
    assert [str(page.relative_to(ROOT)) for page in PAGES if page not in listed] == []


def test_a_missing_file_or_heading_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# A job's `--when`\n```sh\n# comment\n[code](ignored.md)\n```\n"
        "[`good`](#a-jobs---when) [web](https://example.com/) [file](gone.md)\n"
        "[not a heading](page.md#comment)\n"
    )
    assert broken_links(page) == ["gone.md", "page.md#comment"]
