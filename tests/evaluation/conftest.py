import time

import psutil
import pytest


@pytest.fixture
def eventually():
    def wait(condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    return wait


class Sleepers:
    """A script whose descendants hide in each way they can, and note their process ids."""

    def __init__(self, file):
        self.file = file
        file.touch()
        sleep = f"sh -c 'echo $$ >> {file}; exec sleep 99'"
        self.script = f"(setsid {sleep} &); trap '' TERM; env -i {sleep} & wait"

    @property
    def started(self):
        return [int(pid) for pid in self.file.read_text().split()]

    @property
    def alive(self):
        return [pid for pid in self.started if self._lives(pid)]

    @staticmethod
    def _lives(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False


@pytest.fixture
def sleepers(tmp_path):
    return Sleepers(tmp_path / "pids")
