"""The things that an unfinished run can wait for, without holding a worker."""

from enum import StrEnum

from cronwise.core.audience import with_flags


class Wait(StrEnum):
    """Each has its word in JSON, its words for people, and the job option that asks for it.

    They are in the order in which a run meets them. `engine/waits.py` decides when a wait of the
    state `waiting` is over.
    """

    UPSTREAM = "upstream", "waits for an upstream"
    EARLIER_RUN = "earlier_run", "behind an earlier run"
    NEEDS = "needs", "waits for {--needs}", "needs"
    RETRY = "retry", "waits for its retry delay"
    CONDITION = "when", "waits for {--when}", "when"
    RESOURCE = "resource", "waits for a resource or worker"
    WORKER = "worker", "waits for a worker"
    FLOW = "flow", "waits for the runs in its flow"

    _phrase: str
    option: str | None

    def __new__(cls, word: str, phrase: str = "", option: str | None = None) -> "Wait":
        wait = str.__new__(cls, word)
        wait._value_, wait._phrase, wait.option = word, phrase, option
        return wait

    @property
    def phrase(self) -> str:
        return with_flags(self._phrase)


_ALL = list(Wait)
_OPTIONAL_AFTER = {
    after: [(wait, wait.option) for wait in _ALL[position:] if wait.option]
    for position, after in enumerate([None, *_ALL])
}


def known_wait(stored: str | None) -> Wait | None:
    """None for a damaged row, which must not stop other jobs."""
    return Wait(stored) if stored in _ALL else None


def next_wait(spec: object, after: Wait | None = None) -> Wait | None:
    """The first of the later waits that the job's options ask for."""
    for wait, option in _OPTIONAL_AFTER[after]:
        if getattr(spec, option):
            return wait
    return None
