"""Shorthands for looking at flows on a rig."""

from collections import Counter

from cronwise.operations.insight.why.slots import explain


def running(rig):
    return sorted(order.env["CRONWISE_JOB"] for order in rig.running.values())


def statuses(rig, job):
    return [run.status for run in rig.runs(job)]


def started(rig):
    return [job for job, _ in rig.started]


def order_of(rig, job):
    return next(order for order in rig.running.values() if order.env["CRONWISE_JOB"] == job)


def why(rig, job):
    story = explain(rig.space, rig.space.job(job), None)
    return " ".join(story.sentences), story.causes


def diamond(rig, **root):
    rig.add("a", **(root or {"every": "1m"}))
    rig.add("b", after="a")
    rig.add("c", after="a")
    rig.add("d", after=["b", "c"])


def database_steps(rig, work):
    """How much the daemon's SQLite did meanwhile. Unlike a time, it is the same on every run."""
    steps = []
    connection = rig.daemon_space.store._db._connection
    connection.set_progress_handler(lambda: steps.append(1), 100)
    work()
    connection.set_progress_handler(None, 0)
    return len(steps)


def steps_under_the_lock(space, work):
    """How much SQLite did in each of the workspace's transactions, in hundreds of steps."""
    db, steps = space.store._db, Counter()

    def count():
        steps[db.transactions] += space.store.is_in_transaction

    db._connection.set_progress_handler(count, 100)
    try:
        work()
    finally:
        db._connection.set_progress_handler(None, 0)
    return [count for count in steps.values() if count]
