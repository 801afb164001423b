"""The words that completion scripts cannot know in advance, one on each line."""

from cronwise.core.text import printable
from cronwise.host.home import Home
from cronwise.store import words


def print_words(kind: str = "", prefix: str = "") -> int:
    found = []
    if kind == "jobs":
        found = words.job_names(Home.locate().database, prefix)
    elif kind == "tags":
        found = words.tags(Home.locate().database, prefix)
    elif kind in ("resources", "groups"):
        found = words.limits(Home.locate().database, kind, prefix)
    elif kind == "zones":
        from cronwise.core.zones import LOCAL, zone_names

        found = [name for name in (LOCAL, *zone_names()) if name.lower().startswith(prefix.lower())]
    for word in found:
        if word == printable(word):
            print(word)
    return 0
