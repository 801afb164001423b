"""What asked for a run: the schedule, one manual request, a backfill, or a `--flow` run."""

import os

BACKFILL_PREFIX = "backfill."
FOR_SLOT_PREFIX = "manual-at."
_SCHEDULE = "schedule"


class Origin(str):
    """The runs of one origin and slot are one flow. Its text is how it is stored.

    A nested flow's origin is a path: that of the outer run, a slash, and the outer job's id.
    """

    __slots__ = ()

    @classmethod
    def schedule(cls, clock_corrections: int) -> "Origin":
        """The schedule's origin. It changes with each clock correction, so slots can run again."""
        return cls(f"{_SCHEDULE}.{clock_corrections}" if clock_corrections else _SCHEDULE)

    @classmethod
    def manual(cls, names_slot: bool = False) -> "Origin":
        """Unless the request names a slot, its slot is the time at which it was made."""
        return cls(f"{FOR_SLOT_PREFIX if names_slot else 'manual.'}{os.urandom(4).hex()}")

    @classmethod
    def backfill(cls, backfill_id: int) -> "Origin":
        return cls(f"{BACKFILL_PREFIX}{backfill_id}")

    def nested(self, outer_job_id: int) -> "Origin":
        return Origin(f"{self}/{outer_job_id}")

    @property
    def outer(self) -> "tuple[Origin, int] | None":
        """The origin and job id of the run that it is nested in."""
        outer, slash, job_id = self.rpartition("/")
        return (Origin(outer), int(job_id)) if slash and job_id.isdecimal() else None

    @property
    def outermost(self) -> "Origin":
        return Origin(self.partition("/")[0])

    @property
    def outermost_job_id(self) -> int | None:
        """The job of the `--flow` run that holds it and is itself nested in no other."""
        job_id = self.partition("/")[2].partition("/")[0]
        return int(job_id) if job_id.isdecimal() else None

    def is_within(self, other: "Origin") -> bool:
        """Whether it is that origin, or nested in it at any depth."""
        return f"{self}/".startswith(f"{other}/")

    @property
    def backfill_id(self) -> int | None:
        """The id of the backfill that this origin belongs to, at any depth of nesting."""
        if not self.startswith(BACKFILL_PREFIX):
            return None
        number = self.removeprefix(BACKFILL_PREFIX).partition("/")[0]
        return int(number) if number.isdecimal() else None

    @property
    def is_scheduled(self) -> bool:
        return self.startswith(_SCHEDULE)

    @property
    def names_slot(self) -> bool:
        """Whether a user chose its slots, with a backfill or `run --at`."""
        return self.startswith((BACKFILL_PREFIX, FOR_SLOT_PREFIX))

    @property
    def is_manual_for_slot(self) -> bool:
        """Whether it is that of a `run --at` itself, and not of a flow nested in one."""
        return self.startswith(FOR_SLOT_PREFIX) and "/" not in self

    @property
    def is_backfill_or_nested(self) -> bool:
        """Such runs queue with their job's own, but no overlap policy counts or drops them."""
        return "/" in self or self.startswith(BACKFILL_PREFIX)
