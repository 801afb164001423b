"""Errors meant for the user. Each names its cause and, where there is one, the fix."""


class CronwiseError(Exception):
    """The request made sense, but could not be carried out."""

    exit_code = 1

    def __init__(self, message: str, fix: str | None = None) -> None:
        super().__init__(message, fix)
        self.message, self.fix = message, fix or None

    def __str__(self) -> str:
        return f"{self.message} {self.fix}" if self.fix else self.message


class BadInput(CronwiseError):
    """The request itself is wrong."""

    exit_code = 2


class NotFound(BadInput):
    """No such job, run or the like, or none that the caller may see."""


class NameTaken(BadInput):
    pass


class ChangedMeanwhile(CronwiseError):
    def __init__(self) -> None:
        super().__init__("someone has changed this job meanwhile.", "Saving again overrules them.")


class Forbidden(CronwiseError):
    """It is more than the caller's token allows."""


class NeverFires(BadInput):
    """A schedule that is well formed, but matches no time."""


class MissingExtra(BadInput):
    def __init__(self, feature: str) -> None:
        super().__init__(
            f"{feature} needs the extra `calendar`, as in: pipx inject cronwise holidays icalendar"
        )


class BrokenJob(CronwiseError):
    """A stored job that can no longer be read."""
