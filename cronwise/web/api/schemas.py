"""The schemas of the API's JSON, for OpenAPI. A job's schema is generated from its options."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model

from cronwise.core.jobs.job import State
from cronwise.core.jobs.spec import INPUTS, OPTIONS
from cronwise.core.model.run import Status, Trigger
from cronwise.core.options.option import Option
from cronwise.operations.runs.instances import FlowStatus

_LENGTHS = ("DURATION", OPTIONS["every"].kind.metavar)
_SHOWN_AS: dict[str, Any] = {"TIME": datetime, "CODES": list[int], **dict.fromkeys(_LENGTHS, float)}
_TAKEN_AS: dict[str, Any] = {
    "TIME": str,
    "CODES": list[int] | str,
    **dict.fromkeys(_LENGTHS, float | str),
}
_COLLECTIONS: dict[type, Any] = {list: list[str], dict: dict[str, str]}


def _type(option: Option, by_metavar: dict[str, Any]) -> Any:
    kind = option.kind
    if kind.words:
        return Literal[kind.words] | None
    return (_COLLECTIONS.get(kind.stored_as) or by_metavar.get(kind.metavar, kind.stored_as)) | None


class Error(BaseModel):
    error: str


class JobFacts(BaseModel):
    id: int
    name: str
    state: State
    next_run_at: datetime | None
    last_status: Status | None
    paused_until: datetime | None
    error: str | None


_SHOWN: dict[str, Any] = {
    name: (_type(option, _SHOWN_AS), Field(description=option.help))
    for name, option in OPTIONS.items()
}
_TAKEN: dict[str, Any] = {
    name: (_type(option, _TAKEN_AS), Field(None, description=option.help))
    for name, option in INPUTS.items()
}
Job = create_model("Job", __base__=JobFacts, **_SHOWN)
DefinedJob = create_model("DefinedJob", __base__=Job, warnings=list[str])
NewJob = create_model("NewJob", name=str, **_TAKEN)
JobChanges = create_model("JobChanges", name=(str | None, None), **_TAKEN)


class Run(BaseModel):
    id: int
    job: str
    attempt: int
    status: Status
    trigger: Trigger
    scheduled_at: datetime
    last_scheduled_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    exit_code: int | None
    signal: int | None
    reason: str | None
    cause: str | None
    count: int
    due_at: datetime | None
    waits_for: str | None
    dead: bool
    duration: float | None
    cpu_time: float | None
    peak_memory: int | None
    traceparent: str | None
    backfill: int | None
    outputs: dict[str, str]
    env: dict[str, str]


class Step(BaseModel):
    name: str
    status: Status | None
    run: int | None
    scheduled_at: datetime | None


class GraphJob(Step):
    state: State


class Edge(BaseModel):
    first: str = Field(alias="from")
    to: str
    on: str


class Instance(BaseModel):
    scheduled_at: datetime | None
    status: FlowStatus | None
    jobs: list[Step]


class Graph(BaseModel):
    scheduled_at: datetime | None
    status: FlowStatus | None
    jobs: list[GraphJob]
    edges: list[Edge]
    slots: list[Instance] | None = None


class Why(BaseModel):
    job: str
    scheduled_at: datetime | None
    causes: list[str]
    flow_status: FlowStatus | None
    story: str
    runs: list[Run]


class Backfill(BaseModel):
    id: int
    job: str
    state: str
    first: datetime = Field(alias="from")
    to: datetime
    downstream: bool
    parallel: int
    total: int
    running: int
    succeeded: int
    failed: int
    skipped: int
    created_at: datetime
    finished_at: datetime | None


class Resource(BaseModel):
    name: str
    capacity: int
    rate: str | None
    running: int
    queued: int
    jobs: list[str]


class AgendaItem(BaseModel):
    job: str | None
    booking: int | None
    scheduled_at: datetime | None
    start: datetime
    end: datetime
    duration: float | None
    count: int
    resources: list[str]
    clashes: list[str]


class Event(BaseModel):
    """It also has whichever details apply, such as `by` and `reason`."""

    id: int
    time: datetime
    event: str
    job: str | None
    run: int | None


class Overview(BaseModel):
    daemon: dict[str, Any] | None
    problems: list[dict[str, Any]]
    waiting_for_worker: int
    jobs: int
    failing: int
    running: int
    queued: int
    dead: int


class RequestBody(BaseModel):
    """A request's body.

    Unknown keys are refused, so that a misspelt key is not silently ignored.
    """

    model_config = ConfigDict(extra="forbid")


class Starting(RequestBody):
    downstream: bool = Field(False, description="Also run its downstream jobs.")


class NewRun(Starting):
    at: str | None = Field(None, description="The slot to run for, in the zone of the flow's root.")
    env: dict[str, str] = Field(
        {}, description="Variables for its flow. Only an admin may set any."
    )


class Pausing(RequestBody):
    length: float | str | None = Field(None, alias="for", description="Such as `2h`.")


class Cancelling(RequestBody):
    kill: bool = Field(False, description="Also stop its running runs.")


class NewBackfill(Starting):
    job: str
    start: str = Field(alias="from", description="In the job's zone.")
    to: str = Field(description="A date includes that whole day.")
    parallel: int = 1
    only_failed: bool = False


class ResourceChanges(RequestBody):
    capacity: int | None = None
    rate: str | None = Field(None, description="Such as `10/m`.")
