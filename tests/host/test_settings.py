import pytest

from cronwise.core.errors import BadInput
from cronwise.host.config import Config, load_config

TEXT = '# Café\nworkers = 4\ngrace = "2 minutes"\nageing = 1.5\nmax_log_size = "2 MiB"\n'


def load(tmp_path, data):
    (tmp_path / "config.toml").write_bytes(data)
    return load_config(str(tmp_path / "config.toml"))


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.encode("utf-16-be"),
        TEXT.encode("latin-1"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        TEXT.encode("utf-32"),
        TEXT.replace("Caf", "\xa0Caf").encode(),
        TEXT.replace("max_log_size", "Max-Log-Size").replace("4", '"4"').strip().encode(),
    ],
)
def test_a_file_is_read_however_it_was_saved(tmp_path, data):
    assert load(tmp_path, data) == Config(workers=4, grace=120_000, ageing=1500, max_log_size=2**21)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("wokers = 4", "Did you mean 'workers'?"),
        ("workers = 0", "workers: '0' is not a whole number"),
        ("workers = true", "workers:"),
        ("max_log_size = 'big'", "not a size"),
        ("workers = 4\ngrace = 5m", "line 2"),
        pytest.param("#" * 2**21, "limit of 1 MiB", id="too large"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, text, words):
    with pytest.raises(BadInput) as refusal:
        load(tmp_path, text.encode())
    assert "config.toml" in str(refusal.value) and words in str(refusal.value)


def test_a_mistake_stops_commands_but_not_those_that_stop_a_job(cronwise):
    cronwise("add", "job", "--manual", "true")
    cronwise.configure("wokers = 1")
    assert "wokers" in cronwise("list", status=2).stderr
    assert "warning" in cronwise("cancel", "job", "--kill").stderr
