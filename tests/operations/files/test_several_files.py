import pytest

from cronwise.core.errors import BadInput
from cronwise.formats import parsed
from cronwise.operations.files import batches, folders
from cronwise.operations.jobs.lifecycle import pause_jobs
from support.etc import apply_paths, import_paths, jobs_of, notes, write


def job(name, schedule='cron = "0 2 * * *"'):
    return f'[jobs.{name}]\ncommand = "true"\n{schedule}\n'


def states(rig):
    return {name: each.state for name, each in jobs_of(rig).items()}


@pytest.fixture
def repo(tmp_path):
    return tmp_path / "repo"


def test_jobs_name_those_of_a_later_file_and_each_file_is_its_own_source(rig, repo):
    write(repo, {"a.toml": job("load", 'after = "fetch"'), "b.toml": job("fetch"), "README": "x"})
    assert not apply_paths(rig, repo).error_count
    sources = {name: each.source for name, each in jobs_of(rig).items()}
    assert sources == {"load": f"file:{repo}/a.toml", "fetch": f"file:{repo}/b.toml"}


@pytest.mark.parametrize("bad", ["[jobs", job("x", 'after = "nobody"'), job("x", "cron = 5")])
def test_one_bad_file_stops_them_all(rig, repo, bad):
    write(repo, {"a.toml": job("good"), "b.toml": bad})
    assert apply_paths(rig, repo).error_count == 1 and not jobs_of(rig)


def test_a_cycle_across_files_is_reported_once(rig, repo):
    write(repo, {"a.toml": job("a", 'after = "b"'), "b.toml": job("b", 'after = "a"')})
    (error,) = notes(apply_paths(rig, repo), "errors")
    assert "cycle" in error


@pytest.mark.parametrize("earlier, later", [("a", "z"), ("z", "a")])
@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_job_that_moves_stays_the_same_job(rig, repo, earlier, later, is_deleted):
    write(repo, {f"{earlier}.toml": job("x")})
    apply_paths(rig, repo)
    pause_jobs(rig.space, ["x"], None)
    before = jobs_of(rig)["x"]
    write(repo, {f"{earlier}.toml": "[jobs]", f"{later}.toml": job("x")})
    if is_deleted:
        (repo / f"{earlier}.toml").unlink()
    batch = apply_paths(rig, repo, prune=True)
    after = jobs_of(rig)["x"]
    assert (after.id, after.revision, after.state) == (before.id, before.revision, "paused")
    assert after.source == f"file:{repo}/{later}.toml"
    assert len(notes(batch, "warnings")) == 1  # That it stays paused.


def test_many_jobs_move_in_bulk(rig, repo):
    text = "".join(job(f"j{n}") for n in range(30))
    apply_paths(rig, write(repo, {"a.toml": text}))
    (repo / "a.toml").rename(repo / "b.toml")
    apply_paths(rig, repo, prune=True)
    found = {(each.source, each.state) for each in jobs_of(rig).values()}
    assert found == {(f"file:{repo}/b.toml", "active")}


def test_a_line_that_moves_between_crontabs_keeps_its_job(rig, repo):
    import_paths(rig, write(repo, {"a": "@daily one\n@daily two\n", "b": "@daily three\n"}))
    write(repo, {"a": "@daily one\n", "b": "@daily three\n@daily two\n"})
    assert not notes(import_paths(rig, repo, prune=True), "warnings")
    assert states(rig) == dict.fromkeys(["one", "two", "three"], "active")


def test_prune_covers_deleted_files_of_that_folder_alone(rig, repo):
    files = {"a.toml": job("a"), "b.toml": job("b"), "c.toml": job("c", 'after = "b"')}
    write(repo, files | {"sub/d.toml": job("d")})
    apply_paths(rig, repo, repo / "sub")
    for name in ("b.toml", "sub/d.toml"):
        (repo / name).unlink()
    assert "c depends on 'b'" in notes(apply_paths(rig, repo, prune=True), "errors")[0]
    (repo / "c.toml").unlink()
    apply_paths(rig, repo)
    apply_paths(rig, repo, prune=True, dry_run=True)
    assert set(states(rig).values()) == {"active"}
    assert not notes(apply_paths(rig, repo, prune=True), "warnings")
    assert states(rig) == {"a": "active", "b": "cancelled", "c": "cancelled", "d": "active"}
    with pytest.raises(BadInput, match="is empty"):
        apply_paths(rig, repo / "sub", prune=True)


def test_a_file_given_twice_counts_once(rig, repo):
    write(repo, {"a.toml": job("a")})
    (repo / "link.toml").symlink_to("a.toml")
    batch = apply_paths(rig, repo / "a.toml", f"{repo}/../repo/a.toml", repo)
    assert len(batch.files) == 1 and not batch.error_count


def test_files_must_agree_on_a_resource(rig, repo):
    write(repo, {f"{n}.toml": "[resources.db]\ncapacity = 2\n" for n in "ab"})
    assert not apply_paths(rig, repo).error_count
    write(repo, {"b.toml": "[resources.db]\ncapacity = 3\n"})
    assert f"other settings in {repo}/a.toml" in notes(apply_paths(rig, repo), "errors")[0]


@pytest.mark.parametrize(
    "module, limit, most",
    [(parsed, "MOST_JOBS", 2), (batches, "LARGEST_FILE", 20), (folders, "MOST_FILES", 2)],
)
def test_limits_hold_for_the_total(rig, repo, monkeypatch, module, limit, most):
    monkeypatch.setattr(module, limit, most)
    with pytest.raises(BadInput, match=r"together.*limit"):
        import_paths(rig, write(repo, dict.fromkeys("abc", "@daily x\n")), skip_bad=True)
    assert not jobs_of(rig)


def test_errors_name_file_and_line(cronwise):
    write(cronwise.folder, {"d/a.toml": job("x"), "d/b.toml": job("y", "cron = 5") + job("x")})
    said = cronwise("apply", "d", status=2).stderr
    assert "d/b.toml: line 1: job 'y'" in said
    assert "d/b.toml: line 4: job 'x' is also in d/a.toml, line 1." in said


def test_a_pipe_and_files_with_bad_ones_among_them(cronwise):
    write(cronwise.folder, {"a": "@daily one\nwhat\n", "b.toml": job("x")})
    arguments, piped = ("import", "a", "-", "b.toml"), "@daily two\n"
    errors = cronwise.json(*arguments, input=piped, status=2)["errors"]
    assert [(each["file"], each["line"]) for each in errors] == [("a", 2), ("b.toml", None)]
    jobs = cronwise.json(*arguments, "--skip-bad", input=piped)["jobs"]
    assert [(j["file"], j["name"], j["action"]) for j in jobs] == [
        ("a", "one", "added"),
        ("the input", "two", "added"),
    ]
    assert "--source names one" in cronwise(*arguments, "--source", "s", status=2).stderr
    assert "cannot read typo" in cronwise("import", "a", "typo", "--skip-bad", status=2).stderr


def test_the_same_line_in_two_files_gets_a_warning(rig, repo):
    batch = import_paths(rig, write(repo, dict.fromkeys("ab", "@daily one\n")))
    (warning,) = notes(batch, "warnings")
    assert f"job 'one' from {repo}/a is the same" in warning
