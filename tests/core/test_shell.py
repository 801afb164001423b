import subprocess

import pytest

from cronwise.core.shell import without_waiting_shell

ALONE = ["sh -c 'echo a; exit 3'", '/bin/echo "$HOME" a\\ b >out 2>&1', "ls -d ~ /*/"]
NOT_ALONE = [
    *("ls; ls", "ls && ls", "ls | cat", "ls &", "ls &>out", "ls\nls", "ls # '\nls '", "! ls"),
    *("A=b ls", "cd /", "exit 3", "exec ls", "echo 'a\\n'", 'ls "$(ls)"', "ls `ls`", "ls 'open"),
]


@pytest.mark.parametrize("line", ALONE)
def test_a_single_program_replaces_the_shell_and_does_the_same(line, tmp_path):
    changed = without_waiting_shell("/bin/sh", line)
    assert changed == f"exec {line}"
    old, new = (
        subprocess.run(["/bin/sh", "-c", each], cwd=tmp_path, capture_output=True)
        for each in (line, changed)
    )
    assert (new.returncode, new.stdout) == (old.returncode, old.stdout)


def test_any_other_line_or_shell_is_left_alone():
    assert [without_waiting_shell("/bin/sh", line) for line in NOT_ALONE] == NOT_ALONE
    assert without_waiting_shell("/usr/bin/python3", "print") == "print"
