"""Runs `lockstep sample` with its default options, for the studies in this directory."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
WORKLOADS = ROOT / "bench/workloads"
PROGRAM = os.environ.get("LOCKSTEP", str(ROOT / "build/bin/lockstep"))


@dataclass(frozen=True)
class RunResult:
    status: int
    summary: dict[str, Any]
    messages: str

    def format_line(self) -> str:
        """Returns one line with the sampler, the work and the time, or with the error message."""
        if not self.summary:
            return f"status {self.status}: {self.messages.strip()[-200:]}"
        summary, seconds = self.summary, self.summary["seconds"]
        return (
            f"status {self.status} {summary['sampler']:12} thin {summary['thin']:<3}"
            f" {summary['evaluations']:9} evaluations, warm-up {seconds['warmup']:6.3f} s,"
            f" sampling {seconds['sampling']:6.3f} s"
        )


def run_sample(model: Path, data: Path | None, seed: int, options: list[str], output: Path | None = None) -> RunResult:
    with tempfile.TemporaryDirectory() as directory:
        command = [PROGRAM, "sample", str(model), "--seed", str(seed), "--json", "--force", *options]
        command += ["-o", str(output or Path(directory) / "run.h5")] + (["--data", str(data)] if data else [])
        process = subprocess.run(command, capture_output=True, text=True, check=False)
    return RunResult(process.returncode, json.loads(process.stdout or "{}"), process.stderr)
