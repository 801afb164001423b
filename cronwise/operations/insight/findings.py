"""What `doctor` finds."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from cronwise.core.errors import Problem

OK, WARNING, PROBLEM = "ok", "warning", "problem"


class Finding(NamedTuple):
    check: str
    status: str
    message: str
    fix: str | None = None  # If it is about several jobs, this is the fix for the first.
    jobs: tuple[str, ...] = ()

    @classmethod
    def of(cls, check: str, problem: Problem, default_fix: str | None = None) -> "Finding":
        return cls(check, PROBLEM, problem.message, problem.fix or default_fix)

    def about(self, job: str) -> "Finding":
        return self._replace(jobs=(job,))

    def to_json(self) -> dict[str, Any]:
        """The fix was released under the key `mend`."""
        known = {"check": self.check, "status": self.status, "message": self.message}
        return known | {"mend": self.fix, "job": next(iter(self.jobs), None), "jobs": self.jobs}


def without_repeats(findings: Iterable[Finding]) -> list[Finding]:
    """Merge the findings that say the same of several jobs."""
    merged: dict[tuple[str, str, str], tuple[Finding, dict[str, None]]] = {}
    for each in findings:
        _, jobs = merged.setdefault((each.check, each.status, each.message), (each, {}))
        jobs |= dict.fromkeys(each.jobs)
    return [first._replace(jobs=tuple(jobs)) for first, jobs in merged.values()]
