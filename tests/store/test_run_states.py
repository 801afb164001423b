import re
from pathlib import Path

import pytest

from cronwise.core.model.run import Outcome, Status
from cronwise.core.model.run_state import RunState, Transition
from cronwise.engine.runs.transitions import finish
from cronwise.operations.runs.manual_runs import request_run
from cronwise.store import states
from cronwise.store.states import IllegalTransition


def test_a_transition_is_made_from_its_own_states_and_refused_from_all_others(rig):
    rig.add("job", manual=True)
    store, run = rig.space.store, request_run(rig.space, "job")
    for transition in Transition:
        for state in RunState:
            store._db.execute("UPDATE runs SET run_state = ?", [state])
            if state in transition.sources:
                store.states.apply(transition, run.id)
                assert store.history.get(run.id).state == transition.target
            else:
                with pytest.raises(IllegalTransition, match=f"run {run.id} cannot become"):
                    store.states.apply(transition, run.id)
                assert store.history.get(run.id).state == state


def test_a_run_cannot_be_given_a_second_result(rig):
    rig.add("job", manual=True)
    request_run(rig.space, "job")
    rig.step()
    (stale,) = rig.runs("job")
    rig.finish(exit_code=3)
    events = rig.events()
    with pytest.raises(IllegalTransition), rig.space.change() as now:
        finish(rig.space.store, stale, Outcome(Status.SUCCEEDED, now), now)
    assert [(run.status, run.exit_code) for run in rig.runs("job")] == [("failed", 3)]
    assert rig.events() == events


def test_one_run_in_the_wrong_state_undoes_the_claim_of_all(rig):
    rig.add("job", manual=True, overlap="queue")
    ids = [request_run(rig.space, "job").id for _ in range(2)]
    with pytest.raises(IllegalTransition), rig.space.change() as now:
        rig.space.store.queue.claim(ids, "runner", now)
    assert [run.state for run in rig.runs("job")] == ["ready", "held"]


def test_any_transaction_follows_up_what_it_changed(rig):
    rig.add("first", manual=True, overlap="queue")
    rig.add("then", after="first")
    run = request_run(rig.space, "first", downstream=True)
    request_run(rig.space, "first")
    with rig.space.store.transaction():
        rig.space.store.states.finish(run, Outcome(Status.SUCCEEDED, rig.now, started_at=rig.now))
    assert [run.state for run in rig.runs("first")] == ["finished", "ready"]
    assert [run.state for run in rig.runs("then")] == ["ready"]


def test_the_diagram_in_the_manual_has_exactly_these_transitions():
    page = (Path(__file__).parents[2] / "docs/architecture.md").read_text()
    drawn = set(re.findall(r"(?m)^ +(\w+) --> (\w+): (\w+)$", page))
    assert drawn == {
        (source, each.target, each.name.lower()) for each in Transition for source in each.sources
    }


@pytest.mark.parametrize("overlap", ["skip", "replace", "allow"])
def test_a_join_that_opens_its_own_breaker_is_skipped_once(rig, overlap):
    rig.add("up", every="1m")
    rig.add("down", after="up", overlap=overlap, retries=1, retry_delay="10m", break_after=1)
    for _ in range(2):
        rig.live("1m", finishing=False)
        rig.finish("up")
        rig.finish("down", exit_code=1)
    assert [run.cause_word for run in rig.runs("down")] == [None, "superseded", "breaker_open"]
    assert "job.broken" not in {event.kind for event in rig.events()}


def test_a_refusal_in_one_flow_is_reported_and_stops_no_other_job(rig, monkeypatch):
    rig.add("up", every="1m")
    rig.add("down", after="up")
    rig.add("other", every="1m")
    monkeypatch.setattr(Transition.ENQUEUE, "sources", (RunState.DEAD,))
    monkeypatch.setattr(states, "_update", states._update.__wrapped__)
    rig.live("1m", finishing=False)
    rig.finish()
    rig.live("1m", finishing=False)
    assert [run.status for run in rig.runs("other")] == ["succeeded", "running"]
    assert [event.job for event in rig.events() if event.kind == "job.broken"] == ["up"]
