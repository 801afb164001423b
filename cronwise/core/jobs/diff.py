"""Comparing two definitions of a job, and masking and restoring the credentials in its URLs."""

from typing import Any

from cronwise.core.audience import worded
from cronwise.core.errors import BadInput
from cronwise.core.jobs.spec import OPTIONS, JobSpec
from cronwise.core.jobs.variables import looks_like_password
from cronwise.core.urls import MASK, masked_url

HOLD_CREDENTIALS = ("notify", "ping", "avoid")
_LONGEST_KEPT = 500


class Masked(BadInput):
    pass


def differences(old: JobSpec, new: JobSpec) -> dict[str, list[Any]]:
    """Each option or variable that differs, with its old and new value as a user types them.

    They go into events and reports, so a variable that looks like a password is masked.
    """
    changes: dict[str, list[Any]] = {}
    for name, option in OPTIONS.items():
        before, after = getattr(old, name), getattr(new, name)
        if before != after and isinstance(before, dict):
            changed = dict.fromkeys(key for key, _ in sorted(before.items() ^ after.items()))
            for key in changed:
                is_hidden = name == "env" and looks_like_password(key)
                values = (before.get(key), after.get(key))
                changes[f"{name}.{key}"] = [v and MASK if is_hidden else v for v in values]
        elif before != after and name in old.exceptions:  # Record only the items that changed.
            changes[name] = [
                sorted({*a} - {*b}) or None for a, b in ((before, after), (after, before))
            ]
        elif before != after:
            both = (before, after)
            changes[name] = [None if v in (None, []) else option.kind.to_text(v) for v in both]
    return {name: list(map(_brief, both)) for name, both in changes.items()}


def _brief(value: object) -> object:
    text = ", ".join(value) if isinstance(value, list) else value
    return text[:_LONGEST_KEPT] if isinstance(text, str) else text


def _urls(spec: JobSpec) -> list[str]:
    return [url for url in (*spec.notify, spec.ping, spec.avoid) if url and "://" in url]


def has_credentials(spec: JobSpec) -> bool:
    return any(masked_url(url) != url for url in _urls(spec))


def is_masked(spec: JobSpec) -> bool:
    has_urls = spec.notify or spec.ping or spec.avoid
    return bool(has_urls) and any(MASK in url for url in _urls(spec))


def with_credentials(spec: JobSpec, known: JobSpec | None) -> JobSpec:
    """Restore the URLs that `export` masked, using the job's stored definition."""
    if not is_masked(spec):
        return spec
    originals = [url for url in (_urls(known) if known else []) if url not in _urls(spec)]

    def unmasked(url: str) -> str:
        if MASK not in url or "://" not in url:
            return url
        for original in originals:
            if masked_url(original) == url:
                originals.remove(original)
                return original
        fix = worded("Write it in full, as `export --credentials` does.", "Write it in full.")
        raise Masked(f"{masked_url(url)} is masked.", fix)

    singles = {
        key: url and unmasked(url) for key, url in (("ping", spec.ping), ("avoid", spec.avoid))
    }
    return spec.but(notify=list(map(unmasked, spec.notify)), **singles)
