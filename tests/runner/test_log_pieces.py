"""Logs on disk: whatever is dropped, what is kept is true and every gap is marked."""

import os
import re
import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from cronwise.runner.logs import LogReader, LogWriter, delete_logs, stored_size

MARK = re.compile(rb"\n\[cronwise: ([\d,]+) bytes of output dropped\]\n")
CAPS = st.integers(1000, 3000)
SIZES = st.lists(st.integers(0, 300) | st.integers(0, 9000), max_size=25)


def output(start, size):
    """No two stretches of it are alike, so a byte in the wrong place shows."""
    skip = start % 8
    words = (b"%07d " % word for word in range(start // 8, (start + size) // 8 + 1))
    return b"".join(words)[skip : skip + size]


def kept_stretches(text, total):
    parts, position = MARK.split(text), 0
    for index, part in enumerate(parts):
        if index % 2:
            position += int(part.replace(b",", b""))
        else:
            assert part == output(position, len(part))
            position += len(part)
    assert position == total
    return parts[::2]


@given(CAPS, SIZES)
def test_log_keeps_head_and_tail_within_its_cap(cap, sizes):
    with tempfile.TemporaryDirectory() as folder:
        writer, total = LogWriter(folder, 1, cap), 0
        for size in sizes:
            writer.write(output(total, size))
            total += size
            assert writer.log_size == stored_size(folder, 1) <= cap
        assert writer.output_size == total
        kept = kept_stretches(b"".join(LogReader.on_disk(folder, 1).read(total)), total)
    if total <= cap:
        assert len(kept) == 1
    else:
        head, tail = kept
        assert len(head) == cap // 2 and len(tail) > cap // 3


@given(CAPS, SIZES, st.randoms())
def test_follower_sees_each_byte_once_or_a_mark_for_it(cap, sizes, random):
    with tempfile.TemporaryDirectory() as folder:
        writer, reader, total, seen = (
            LogWriter(folder, 1, cap),
            LogReader.on_disk(folder, 1),
            0,
            b"",
        )
        for size in sizes:
            writer.write(output(total, size))
            total += size
            if random.random() < 0.5:
                seen += b"".join(reader.read())
        seen += b"".join(reader.read(total))
    assert kept_stretches(seen, total)[-1] or not total


def test_output_that_cannot_be_written_is_a_marked_gap(tmp_path):
    folder = tmp_path / "1"
    folder.touch()  # In the way.
    writer = LogWriter(str(folder), 1, 1000)
    writer.write(output(0, 100))
    folder.unlink()
    writer.write(output(100, 50))
    text = b"".join(LogReader.on_disk(str(folder), 1).read(170))
    assert list(map(len, kept_stretches(text, 170))) == [0, 50, 0]


def test_deleting_a_log_takes_all_its_pieces_and_no_others(tmp_path):
    for run in (1, 11):
        writer = LogWriter(str(tmp_path), run, 1000)
        writer.write(output(0, 5000))
    Path(tmp_path, "1.log.mine").touch()
    others = {name for name in os.listdir(tmp_path) if name.startswith("11.")}
    delete_logs(str(tmp_path), [1])
    assert len(others) > 1 and set(os.listdir(tmp_path)) == others | {"1.log.mine"}
