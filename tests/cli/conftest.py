import shlex
import sys
from typing import NamedTuple

import pytest

from basinwise.cli import main


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def basinwise(tmp_path, monkeypatch, capsys):
    """Runs a command line in an empty folder. A traceback would be an exception here."""
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        monkeypatch.setattr(sys, "argv", ["basinwise", *shlex.split(line)])
        with pytest.raises(SystemExit) as caught:
            main()
        code, (out, err) = caught.value.code, capsys.readouterr()
        ran = Ran(1, out, err + code) if isinstance(code, str) else Ran(code or 0, out, err)
        assert ran.status == status, ran.err
        return ran

    return run
