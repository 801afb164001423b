"""The names that tab completion offers. This runs on every Tab, so it must import very little."""

import os
from contextlib import closing, suppress

from cronwise.core.errors import CronwiseError
from cronwise.core.text import printable
from cronwise.host.home import DATABASE_VARIABLE, Home
from cronwise.store import completion


def completion_words(kind: str = "", prefix: str = "") -> list[str]:
    found = []
    if kind != "zones" and os.environ.get(DATABASE_VARIABLE):
        found = _from_cluster(kind, prefix)
    elif kind == "jobs":
        found = completion.job_names(Home.locate().database, prefix)
    elif kind == "tags":
        found = completion.tags(Home.locate().database, prefix)
    elif kind in ("resources", "groups"):
        found = completion.limits(Home.locate().database, kind, prefix)
    elif kind == "zones":
        from cronwise.core.time.zones import LOCAL, zone_names

        found = [name for name in (LOCAL, *zone_names()) if name.lower().startswith(prefix.lower())]
    return [word for word in found if word == printable(word)]


def _from_cluster(kind: str, prefix: str) -> list[str]:
    from cronwise.store.store import open_store

    with suppress(CronwiseError), closing(open_store(Home.locate(), 0.2)) as store:
        if kind in ("resources", "groups"):
            names = {link.target for link in store.links.all([kind[:-1]])}
        else:
            jobs = store.listing.jobs(None, True, prefix * (kind == "jobs"), "", 5000)
            tags = {tag for job in jobs if kind == "tags" for tag in job.option_if_set("tag") or []}
            names = tags if kind == "tags" else {job.name for job in jobs}
        return sorted(name for name in names if name.startswith(prefix))
    return []
