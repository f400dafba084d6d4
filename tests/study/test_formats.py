"""A study in each released format keeps opening. The .sql files are dumps of such studies: never edit one."""

import sqlite3
from contextlib import closing
from pathlib import Path

import basinwise as bw


def test_format_1_opens_whole_and_goes_on(tmp_path):
    path = tmp_path / "study.db"
    with closing(sqlite3.connect(path)) as db:
        db.executescript(Path(__file__).with_name("format-1.sql").read_text())

    result = bw.load(path)
    assert (result.fun, result.nfev, result.best.seconds) == (2.5, 4, 1.25)
    assert result.space.flatten(result.x) == {
        "kernel": "poly",
        "degree": 3,
        "c": 0.5,
        "use[0]": True,
        "use[1]": False,
    }
    assert [trial.state for trial in result.trials] == ["done", "done", "failed", "done", "pending"]
    assert (result.trials[1].x["kernel"], result.trials[1].constraints) == (None, (0.5,))
    assert result.trials[2].error == "out of memory"

    with bw.Study.load(path) as study:
        study.tell(4, 3.0)
        assert study.ask().id == 5
        assert study.result().fun == 3.0
