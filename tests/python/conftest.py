"""Runs the program that $LOCKSTEP names, in a temporary directory for each test."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
WORKLOADS = ROOT / "bench" / "workloads"


def workload(name):
    """The arguments that name a workload's program and data."""
    return [WORKLOADS / f"{name.removesuffix('_10k')}.stan", "--data", WORKLOADS / f"{name}.json"]


class Lockstep:
    def __init__(self, directory):
        self.program = Path(os.environ.get("LOCKSTEP", ROOT / "build" / "bin" / "lockstep")).resolve()
        self.directory = directory
        self.processes = []

    def make_command_line(self, args, launcher=()):
        return [str(argument) for argument in (*launcher, self.program, *args)]

    def __call__(self, *args, status=0, launcher=(), **options):
        """Runs a command to its end. `status` is the expected exit status, or a tuple of the allowed ones."""
        result = subprocess.run(
            self.make_command_line(args, launcher),
            cwd=self.directory,
            capture_output=True,
            text=True,
            timeout=120,
            **options,
        )
        assert result.returncode in (status if isinstance(status, tuple) else (status,)), result.stderr
        return result

    def json(self, *args, **options):
        return json.loads(self(*args, "--json", **options).stdout)

    def start(self, *args, launcher=()):
        """Starts a command, which is terminated at the end of the test if it is still running."""
        process = subprocess.Popen(
            self.make_command_line(args, launcher),
            cwd=self.directory,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.processes.append(process)
        return process


@pytest.fixture
def lockstep(tmp_path):
    runner = Lockstep(tmp_path)
    yield runner
    for process in runner.processes:
        process.terminate()
        process.communicate(timeout=30)
