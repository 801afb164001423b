"""Errors meant for the user. Each names its cause and, where there is one, the fix."""


class Problem:
    """A message for the user and its fix. A warning is a plain Problem, and an error is raised."""

    def __init__(self, message: str, fix: str | None = None) -> None:
        self.message, self.fix = message, fix or None

    def __str__(self) -> str:
        return f"{self.message} {self.fix}" if self.fix else self.message


class CronwiseError(Problem, Exception):
    """The request made sense, but could not be carried out."""

    exit_code = 1

    def __init__(self, message: str, fix: str | None = None) -> None:
        Exception.__init__(self, message, fix)
        Problem.__init__(self, message, fix)


class BadInput(CronwiseError):
    """The request itself is wrong."""

    exit_code = 2


class NotFound(BadInput):
    """The job, run or other item does not exist, or the caller may not see it."""


class NameTaken(BadInput):
    pass


class ChangedMeanwhile(CronwiseError):
    def __init__(self) -> None:
        super().__init__(
            "someone has changed this job meanwhile.", "Save again to overwrite their change."
        )


class Forbidden(CronwiseError):
    """The caller's token does not allow the request."""


class NeverFires(BadInput):
    """A schedule that is well formed, but matches no time."""


class MissingExtra(BadInput):
    def __init__(self, feature: str) -> None:
        super().__init__(
            f"{feature} needs the extra `calendar`.",
            "Install it with: pipx inject cronwise holidays icalendar",
        )


class BrokenJob(CronwiseError):
    """A stored job that can no longer be read."""
