"""Pairing a line whose command has changed with the job that it defined before.

Each rule gives lines keys, and pairs two lines only if no other line competes for either of them.
So the time is linear, and the order of the lines decides nothing.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable

from cronwise.operations.files.line_likeness import (
    Likeness,
    runs_a_similar_program,
    runs_the_same_programs,
)

Keys = Callable[[Likeness], list[Hashable]]
Context = Callable[[Likeness], Hashable]
Check = Callable[[Likeness, Likeness], bool]


def _everything(line: Likeness) -> Hashable:
    return line.schedule, line.label, tuple(line.spec.env.items())


def _schedule_and_label(line: Likeness) -> Hashable:
    return line.schedule, line.label


def _schedule(line: Likeness) -> Hashable:
    return line.schedule


def _label(line: Likeness) -> Hashable:
    return line.label


def _nothing(line: Likeness) -> Hashable:
    return None


_SAME_TIMES: list[Context] = [_everything, _schedule_and_label, _schedule]


class ChangedLines:
    """`old` holds jobs by id, and `new` the file's lines by index. Paired ones leave both."""

    def __init__(self, old: dict[int, Likeness], new: dict[int, Likeness]) -> None:
        self._old, self._new = old, new
        self.pairs: dict[int, int] = {}  # The id of each index.
        self._settled: list[Likeness] = []

    def by_release(self, at_other_times: bool = False) -> dict[int, int]:
        """Lines that differ only in the folder of a release."""
        contexts = [*_SAME_TIMES, _label, _nothing] if at_other_times else _SAME_TIMES
        self._pair(Likeness.without_release, contexts)
        return self.pairs

    def by_likeness(self, settled: Iterable[Likeness], headings: set[str]) -> dict[int, int]:
        """`settled` are the lines that have their jobs, and `headings` the last file's comments."""
        self._settled += settled
        self._pair(Likeness.given_name, [_nothing], runs_a_similar_program)
        self.by_release(at_other_times=True)
        self._pair_without_siblings(Likeness.without_one_version, lambda old, new: True)
        self._pair_without_siblings(
            Likeness.operands,
            lambda old, new: old.options <= new.options or old.options >= new.options,
        )
        self._pair_without_siblings(Likeness.task, lambda old, new: new.heading in headings)
        self._pair(Likeness.task, [_label], lambda old, new: bool(new.label))
        self._pair_by_comment()
        return self.pairs

    def _pair_without_siblings(self, keys: Keys, check: Check) -> None:
        """If another line has the same key, then what differs tells jobs apart, as a shard does."""
        if not (self._old and self._new):
            return
        taken = {key for line in self._settled for key in keys(line)}
        self._pair(
            lambda line: [key for key in keys(line) if key not in taken],
            _SAME_TIMES,
            lambda old, new: _labels_agree(old, new) and check(old, new),
        )

    def _pair_by_comment(self) -> None:
        """A comment may head several lines, so a similar line without one is a rival."""
        if not (self._old and self._new):
            return
        rivals = {
            (line.schedule, *line.programs[:1])
            for line in (*self._old.values(), *self._new.values())
            if not line.label
        }
        self._pair(
            Likeness.own_comment,
            [_schedule],
            lambda old, new: (
                runs_the_same_programs(old, new) and (new.schedule, *new.programs[:1]) not in rivals
            ),
        )

    def _pair(self, keys: Keys, contexts: list[Context], check: Check | None = None) -> None:
        for context in contexts:
            if not (self._old and self._new):
                return
            old = _grouped(self._old, keys, context)
            new = _grouped(self._new, keys, context) if old else {}
            candidates: set[tuple[int, int]] = set()
            contested_ids, contested_indexes = set(), set()
            for key in old.keys() & new.keys():
                ids, indexes = old[key], new[key]
                if len(ids) == len(indexes) and self._are_copies(ids, indexes):
                    candidates.update(zip(ids, indexes, strict=True))
                else:
                    contested_ids.update(ids)
                    contested_indexes.update(indexes)
            of_id, of_index = (Counter(pair[side] for pair in candidates) for side in (0, 1))
            for job_id, index in candidates:
                if (
                    of_id[job_id] == of_index[index] == 1
                    and job_id not in contested_ids
                    and index not in contested_indexes
                    and (check is None or check(self._old[job_id], self._new[index]))
                ):
                    self.pairs[index] = job_id
                    del self._old[job_id]
                    self._settled.append(self._new.pop(index))

    def _are_copies(self, ids: list[int], indexes: list[int]) -> bool:
        """Identical lines keep their order, as they do when nothing changes."""
        return len(ids) == 1 or all(
            len({(lines[each].command, _everything(lines[each])) for each in group}) == 1
            for lines, group in ((self._old, ids), (self._new, indexes))
        )


def _grouped(lines: dict[int, Likeness], keys: Keys, context: Context) -> dict[Hashable, list[int]]:
    groups: dict[Hashable, list[int]] = defaultdict(list)
    for number, line in lines.items():
        for key in keys(line):
            groups[key, line.spec.user, context(line)].append(number)
    return groups


def _labels_agree(old: Likeness, new: Likeness) -> bool:
    """A comment that repeats the changed value, as in `keep 7 days`, is still the same comment."""
    if not (old.label and new.label) or old.label == new.label:
        return True
    is_named = old.given_name() or new.given_name()
    return not is_named and bool(old.heading) and old.heading == new.heading
