"""The states of a run, and the only ways in which it may move between them.

docs/architecture.md has the diagram. The store refuses any other change of state.
"""

from enum import Enum, StrEnum


class RunState(StrEnum):
    # Its status is `queued`.
    JOINING = "joining"  # It waits for its upstreams, and is not in its job's queue yet.
    HELD = "held"  # It is behind earlier runs in its job's queue.
    WAITING = "waiting"  # For a retry's delay, `--needs` or the next check of `--when`.
    CHECKING = "checking"  # Its `--when` command is running.
    READY = "ready"  # It needs only a worker and its resources.
    # Its status is `running`.
    AHEAD = "ahead"  # A runner has it, and starts it if a worker becomes free within a moment.
    RUNNING = "running"  # A runner has it.
    ORPHANED = "orphaned"  # Its runner died, and its processes are being ended.
    SUBFLOW = "subflow"  # A `--flow` run, which has no process and waits for the runs in it.
    # Its status says how it ended.
    FINISHED = "finished"
    RETRYING = "retrying"  # It failed, and a later attempt is unfinished.
    DEAD = "dead"  # It failed for good, and is a dead letter until someone deals with it.


_S = RunState
QUEUED_STATES = (_S.JOINING, _S.HELD, _S.WAITING, _S.CHECKING, _S.READY)
RUNNING_STATES = (_S.AHEAD, _S.RUNNING, _S.ORPHANED, _S.SUBFLOW)
UNRESOLVED_STATES = (_S.RETRYING, _S.DEAD)


class Transition(Enum):
    """Each has the states that it may start from, and the state that it leads to."""

    ENQUEUE = (_S.JOINING,), _S.HELD
    RELEASE = (_S.HELD,), _S.READY
    RELEASE_TO_WAIT = (_S.HELD,), _S.WAITING
    CHECK = (_S.WAITING,), _S.CHECKING
    KEEP_WAITING = (_S.WAITING, _S.CHECKING), _S.WAITING
    END_WAIT = (_S.WAITING, _S.CHECKING), _S.READY
    DROP = QUEUED_STATES, _S.FINISHED
    CLAIM = (_S.READY,), _S.RUNNING
    CLAIM_AHEAD = (_S.READY,), _S.AHEAD
    START = (_S.AHEAD,), _S.RUNNING
    REQUEUE = (_S.AHEAD, _S.RUNNING), _S.READY
    ORPHAN = (_S.RUNNING,), _S.ORPHANED
    OPEN_SUBFLOW = (_S.RUNNING,), _S.SUBFLOW
    FINISH = RUNNING_STATES, _S.FINISHED
    RETRY = (_S.FINISHED, *UNRESOLVED_STATES), _S.RETRYING
    GIVE_UP = (_S.FINISHED, _S.RETRYING), _S.DEAD
    RESOLVE = UNRESOLVED_STATES, _S.FINISHED

    def __init__(self, sources: tuple[RunState, ...], target: RunState) -> None:
        self.sources, self.target = sources, target
