"""Rules of the source tree and the manual that no compiler checks."""
import re

import pytest

from harness.paths import PAGES, TOP

HARDWARE = ["base", "arch", "trace", "link", "adapter", "port", "target"]
FILES = ["base", "arch", "trace", "profile", "symbol", "unwind", "report", "format"]
ABOVE_BOTH = ["board", "rtos", "capture", "command", "server", "cli"]


def may_include(folder):
    for column in HARDWARE, FILES, [*HARDWARE, *FILES, *ABOVE_BOTH]:
        if folder in column:
            return column[:column.index(folder) + 1]
    return ["base", folder]


@pytest.mark.parametrize("folder", sorted(path.name for path in (TOP / "src").iterdir()))
def test_includes_point_down(folder):
    included = {(str(source.relative_to(TOP)), name)
                for source in (TOP / "src" / folder).rglob("*.[ch]")
                for name in re.findall(r'^#include "(\w+)/', source.read_text(), re.MULTILINE)}
    assert included
    assert not {pair for pair in included if pair[1] not in may_include(folder)}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_in_the_manual_lead_somewhere():
    broken = []
    for page in PAGES:
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text()):
            name, _, anchor = link.partition("#")
            goal = page.parent / name if name else page
            if not goal.exists() or (anchor and anchor not in anchors(goal)):
                broken.append((page.name, link))
    assert not broken


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert not [page.name for page in PAGES[1:] if f"(doc/{page.name})" not in readme]
