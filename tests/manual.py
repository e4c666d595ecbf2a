"""The links and the commands of the README and the docs."""

import re

from bench.program import ROOT

PAGES = [ROOT / "README.md", ROOT / "notebooks/README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def prose_of(page):
    return BLOCK.sub("", page.read_text())


def blocks_of(page, language):
    return [code for kind, code in BLOCK.findall(page.read_text()) if kind == language]


def links_of(page):
    return re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*\]\([^`\n]*`", "", prose_of(page)))


def anchors_of(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands():
    """Each line of a shell block, and each `chessmarro` or `make` command within a sentence."""
    found = []
    for page in PAGES:
        found += [line for code in blocks_of(page, "sh") for line in code.splitlines()]
        found += re.findall(r"`((?:chessmarro|make) [^`]+)`", prose_of(page).replace("\n", " "))
    return sorted({re.sub(r"(^|\s+)# .*", "", line) for line in found} - {""})
