"""A job as typed, its study, and what must stay out of that."""

import json
import shutil
import signal
import subprocess
import sys
import time
import zlib
from pathlib import Path

import psutil
import pytest

import basinwise as bw

RELEASED = Path(__file__).parents[1] / "study" / "format-1"
RELEASED_NOTES = {"command": {"flags": {}, "folder": ".", "job_dir": ".", "defaults": {}}}
SECRET = "hunter2-xyz"


def write(path, text):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(text)


def test_jobs_of_one_name_have_their_own_studies(basinwise):
    for folder, best in {"a": 2, "b": 4}.items():
        write(
            f"{folder}/job.toml",
            'command = "sh {job_dir}/run.sh {n}"\nnoisy = false\n[parameters]\nn = "1..5"',
        )
        write(f"{folder}/run.sh", f"echo . >> calls; echo $((($1 - {best}) * ($1 - {best})))")
    for _ in range(2):
        found = [json.loads(basinwise(f"tune {folder}/job.toml --json").out)["x"] for folder in "ab"]
        assert found == [{"n": 2}, {"n": 4}]
    assert len(Path("calls").read_text().split()) == 10
    Path("a").rename("moved")
    assert "resuming job.db" in basinwise("tune moved/job.toml").err


@pytest.mark.parametrize("edited", ["run.sh", "inner.sh", "data.csv"])
def test_an_edit_to_what_the_command_runs_is_noticed(basinwise, edited):
    write("run.sh", 'echo . >> "$3"; echo $(($1 + $(sh "$(dirname "$0")/inner.sh") + $(cat "$2")))')
    write("inner.sh", "echo 0")
    write("data.csv", "0")
    line = "-p n=1..50 --not-noisy --study s.db -- sh run.sh {n} data.csv calls.csv"
    for budget in (3, 4):
        basinwise(f"tune --budget {budget} {line}")
    assert len(Path("calls.csv").read_text().split()) == 4
    write(edited, "7" if edited == "data.csv" else "echo 70")
    assert "trust" in basinwise(f"tune --budget 8 {line}", status=1).err
    basinwise(f"tune --budget 8 --trust {line}")


def test_the_study_alone_resumes(basinwise):
    basinwise(
        "tune --study s.db --budget 2 --maximize --set k=5 -p n=1..50 --constraint 'n < 9' -- echo {n}{k}"
    )
    assert json.loads(basinwise("tune --study s.db --budget 20 --json").out)["fun"] == 85


def test_a_study_of_the_first_release_resumes_with_its_limit(basinwise):
    shutil.copy(RELEASED / "command.db", "s.db")
    reading = "--metric json:loss --require 'mb <= 30'"
    script = r"""printf "{\"loss\": %d, \"mb\": %d}" $((40 - {n})) $((3 * {n}))"""
    basinwise(f"tune --study s.db --budget 12 -p n=1..20 {reading} -- sh -c '{script}'")
    basinwise("tune --study s.db --budget 15")
    result = bw.load("s.db")
    assert (result.x, result.nfev) == ({"n": 10}, 15)
    assert all(trial.constraints == (3 * trial.x["n"] - 30,) for trial in result.trials)


@pytest.mark.parametrize("first_write", ["forget s.db 1", "tune --budget 4 {line}"])
def test_the_secrets_that_the_first_release_stored_are_erased(basinwise, monkeypatch, first_write):
    shutil.copy(RELEASED / "secret.db", "s.db")
    secrets = [b"hunter2-first", b"hunter2-second"]
    assert all(secret in Path("s.db").read_bytes() for secret in secrets)
    assert "hunter2" not in basinwise("export s.db").out
    script = "echo {api_token} $PGPASSWORD >&2; [ {n} != 2 ] && echo {n}"
    line = "--study s.db -p n=1..9 --set api_token=hunter2-first -- env PGPASSWORD=hunter2-second"
    basinwise(first_write.format(line=f"{line} sh -c '{script}'"))
    assert b"hunter2" not in Path("s.db").read_bytes()
    assert "*** ***" in next(trial.error for trial in bw.load("s.db").trials if trial.x["n"] == 2)
    assert "API_TOKEN" in basinwise("tune --study s.db --budget 6", status=1).err
    for name in ("API_TOKEN", "PGPASSWORD"):
        monkeypatch.setenv(name, "another")
    basinwise("tune --study s.db --budget 6")
    assert bw.load("s.db").nfev == 6


def test_a_study_of_the_first_release_is_found_and_keeps_its_options(basinwise):
    write("job.toml", "command = 'echo {k} {x}'\nnoisy = false\nset.k = 1.50\nparameters.x = [0.25, 0.50]")
    measured = {"command": ["echo", "{k}", "{x}"], "metric": "last", "require": [], "constants": {"k": "1.5"}}
    name = f"job-{zlib.crc32(json.dumps([measured, 'minimize'], sort_keys=True).encode()):08x}.db"
    with bw.Study({"x": bw.Choice([0.25, 0.5])}, name, objective=measured, notes=RELEASED_NOTES) as study:
        study.add({"x": 0.5}, 0.5)
    basinwise("tune job.toml")
    assert [trial.value for trial in bw.load(name).trials] == [0.5, 0.25]


def test_a_study_of_the_first_release_keeps_its_own_reading(basinwise):
    space = {"t": bw.Choice(["950ms", "900ms", "1.2s"])}
    measured = {"command": ["echo", "{t}"], "metric": "last", "require": [], "constants": {}}
    with bw.Study(space, "s.db", objective=measured, notes=RELEASED_NOTES) as study:
        study.add({"t": "950ms"}, 950)
    assert "Best value 900" in basinwise("tune --study s.db --target 920 -p t=950ms,900ms -- echo {t}").out
    assert (
        "'ms' and then in 's'"
        in basinwise("tune --study s.db -p t=950ms,900ms,1.2s -- echo {t}", status=1).err
    )
    assert bw.load("s.db").fun == 900


@pytest.mark.parametrize(
    ("options", "word"),
    [
        (f"--set api_token={SECRET}", "{api_token}"),
        ("", "$DB_PASSWORD"),
        ("", f"--api-key {SECRET}"),
        ("", f"PGPASSWORD={SECRET}"),
        ("", f"postgres://me:{SECRET}@db/x"),
    ],
)
def test_a_secret_reaches_the_command_and_nothing_else(basinwise, monkeypatch, options, word):
    monkeypatch.setenv("DB_PASSWORD", SECRET if word.startswith("$") else "other")
    script = f"echo {word} | tee {{tmp}}/said >&2; grep -q 2-xyz {{tmp}}/said && [ {{n}} != 2 ] && echo {{n}}"
    line = f"--study s.db --keep all -p n=1..3 {options} -- sh -c '{script}'"
    shown = [
        basinwise(each) for each in (f"tune --dry-run {line}", f"tune {line}", "show s.db", "export s.db")
    ]
    assert "***" in shown[1].err
    assert bw.load("s.db").fun == 1
    assert SECRET not in str(shown)
    assert not [path for path in Path().rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()]


def test_a_secret_may_change_and_comes_from_the_environment_later(basinwise, monkeypatch):
    for token in ("first-one", "second"):
        ran = basinwise(
            f"tune --budget 2 --set api_token={token} -p n=1..9 -- expr length '{{api_token}} {{n}}'"
        )
    assert "resuming" in ran.err
    (study,) = Path().glob("*.db")
    assert "API_TOKEN" in basinwise(f"tune --study {study} --budget 3", status=1).err
    monkeypatch.setenv("API_TOKEN", "a b")
    assert subprocess.check_output(ran.out.splitlines()[-1], shell=True) == b"5\n"
    basinwise(f"tune --study {study} --budget 3")
    assert bw.load(study).fun == 5


def test_a_secret_stays_text_in_a_pasted_script(basinwise, monkeypatch):
    ran = basinwise("tune --set token=first-one -p n=1 -- sh -c 'echo {token} {n}'")
    monkeypatch.setenv("TOKEN", "it's; *")
    assert subprocess.check_output(ran.out.splitlines()[-1], shell=True) == b"it's; * 1\n"


def test_a_command_without_an_environment_ends_with_a_killed_run(tmp_path):
    script = "echo $$ > pid.part; /bin/mv pid.part pid; exec /bin/sleep 9{n}"
    words = ["tune", "-p", "n=1..3", "--", "env", "-i", "/bin/sh", "-c", script]
    with subprocess.Popen([sys.executable, "-m", "basinwise", *words], cwd=tmp_path) as run:
        while not (tmp_path / "pid").exists() and run.poll() is None:
            time.sleep(0.02)
        command = psutil.Process(int((tmp_path / "pid").read_text()))
        time.sleep(0.2)
        run.send_signal(signal.SIGKILL)
    deadline = time.monotonic() + 60
    with pytest.raises(psutil.NoSuchProcess):
        while time.monotonic() < deadline:
            if command.status() == psutil.STATUS_ZOMBIE:
                raise psutil.NoSuchProcess(command.pid)
            time.sleep(0.02)


def test_a_job_means_what_was_typed(basinwise):
    job = r"""
        command = '''sh -c 'printf "%s\n" "$*" >> calls; echo 1' -
            {python} {opt.rate} {opt.depth} {lib.v} C:\new\x.exe \\host\share a\ b'''
        noisy = false
        [parameters]
        python = [3.9, 3.10]
        opt.rate = [0.25, 0.50]
        opt.depth = { options = [2], when = { python = 3.10, opt.rate = 0.50 } }
        [start]
        python = 3.10
        opt.rate = 0.5
        [set]
        lib.v = 1.20
    """
    write("job.toml", job)
    basinwise("tune job.toml --constraint 'opt.rate > 0.3'")
    paths = r"1.20 C:\new\x.exe \\host\share a b"
    assert Path("calls").read_text().splitlines() == [f"3.10 0.5 2 {paths}", f"3.9 0.5 {paths}"]


@pytest.mark.parametrize("path", [r"C:\tools\run.exe", r"C:\Users\me\run.exe", r".\run.exe", r"bin\run.exe"])
def test_backslashes_that_toml_would_take_are_refused(basinwise, path):
    write("job.toml", f'command = "echo {path} {{n}}"\n[parameters]\nn = "1..3"')
    assert "single quotes" in basinwise("tune job.toml", status=1).err


@pytest.mark.parametrize("text", ["1k..100k", "10ms..1s:log", "64k-1M", "1k..100"])
def test_a_range_with_units_is_not_taken_for_an_option(basinwise, text):
    assert "plain numbers" in basinwise(f"tune -p r={text} -- echo {{r}}", status=1).err


def test_orders_and_mixtures(basinwise):
    job = """
        shell = "echo {order} {order:,} {order.1} {blend.oil} {blend[wax]:.1f} {blend:,} {size}"
        [parameters]
        order = { permutation = ["cut", "fine drill"] }
        blend = { mixture = { oil = "0..40", wax = "0..100" }, total = 100, start = { oil = 25, wax = 75 } }
        size = ["64k", "1M"]
    """
    write("job.toml", job)
    ran = basinwise("tune job.toml --budget 1 --start 'order=fine drill,cut' --start size=64k")
    printed = subprocess.check_output(ran.out.splitlines()[-1], shell=True, text=True)
    assert printed == "fine drill cut fine drill,cut fine drill 25.0 75.0 25.0,75.0 64k\n"


@pytest.mark.parametrize(
    "line", ["--instance '*.txt' -- sh -c 'tail {instance} # {n}'", "-- sh -c 'cat a.txt # {n}'"]
)
def test_an_edit_to_an_input_is_noticed(basinwise, line):
    Path("a.txt").write_text("1")
    basinwise(f"tune -p n=1..9 --not-noisy --budget 2 {line}")
    assert "edited" not in basinwise(f"tune -p n=1..9 --not-noisy --budget 3 {line}").err
    Path("a.txt").write_text("2")
    assert "has changed" in basinwise(f"tune -p n=1..9 --not-noisy --budget 6 {line}", 1).err


def test_the_number_of_goals_may_change(basinwise):
    basinwise("tune -p n=1..9 --metric a=last --metric b=time --goal a --study s.db --budget 2 -- echo {n}")
    assert "trade-off" in basinwise("tune --study s.db --goal a --goal b --budget 4").out
    assert "trade-off" not in basinwise("tune --study s.db --goal a --budget 5").out


def test_a_key_is_kept_out_of_a_metric_that_is_text(basinwise):
    given = "--set openai_key=sk-0123456789ab --set sort_key=name --metric v=last --metric log=text --goal v"
    out = basinwise(f"tune -p n=1,2 {given} --study s.db -- echo {{openai_key}} {{sort_key}} {{n}}").out
    assert "*** name 1" in out and b"sk-0123" not in Path("s.db").read_bytes()


@pytest.mark.parametrize(
    ("command", "declared", "cause"),
    [
        (r"echo --in=data\train.csv {v}", "'1..2'", "backslashes"),
        (r"echo data\new\test {v}", "'1..2'", "backslashes"),
        ("echo {v}", "[3.9, 3.10]", "version"),
        ("echo {v}", "'1m30s..5m'", "write a range"),
    ],
)
def test_what_would_reach_the_command_changed_is_refused(basinwise, command, declared, cause):
    Path("job.toml").write_text(
        f'command = "{command}"\nconstraints = "v != 1"\n[parameters]\nv = {declared}'
    )
    assert cause in basinwise("tune job.toml", 1).err


def test_cleanup_runs_after_an_interrupt(tmp_path):
    line = ["tune", "-p", "n=1..3", "--cleanup", "rm began", "--", "sh", "-c", "touch began; sleep 9{n}"]
    run = subprocess.Popen([sys.executable, "-m", "basinwise", *line], cwd=tmp_path)
    while not (tmp_path / "began").exists() and run.poll() is None:
        time.sleep(0.02)
    run.terminate()
    assert run.wait() == 128 + signal.SIGTERM and not (tmp_path / "began").exists()


def test_a_stopped_trial_is_exported_without_a_result(basinwise):
    basinwise("tune -p s=0,30 --start s=0 --metric time --not-noisy --cap 3 --study s.db -- sleep {s}")
    assert '1,30,,stopped,"stopped early, at value = ' in basinwise("export s.db").out
