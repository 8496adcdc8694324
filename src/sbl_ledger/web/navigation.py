"""The viewer's six entries, and the pages that stand side by side under one."""

from typing import NamedTuple


class Entry(NamedTuple):
    title: str
    pages: dict[str, str]
    """Their titles, by their paths. The entry leads to the first."""
    below: tuple[str, ...] = ()
    """How the paths of its further pages start."""

    @property
    def path(self) -> str:
        return next(iter(self.pages))

    def holds(self, path: str) -> bool:
        return "/" + path.split("/")[1] in (*self.pages, *self.below)


NAVIGATION = (
    Entry("Overview", {"/": "Overview"}),
    Entry("Tables", {"/table": "Tables"}, ("/cell", "/dialogue", "/item")),
    Entry(
        "Disclosures",
        {"/disclosures": "Warnings and facts", "/runs": "Runs", "/studies": "Studies", "/people": "People"},
        ("/method",),
    ),
    Entry("Verification", {"/verification": "Keys and witnesses", "/checks": "Checks", "/claims": "Published figures"}),
    Entry("Log", {"/log": "Log"}, ("/event",)),
    Entry("Search", {"/search": "Search"}),
)
