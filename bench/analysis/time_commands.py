"""Times the analysis commands on default runs and on runs 100 times larger, and `summary` beside ArviZ's.

Usage: time_commands.py LOCKSTEP [commands|arviz]
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

WORKLOADS = Path(__file__).resolve().parents[1] / "workloads"


def time_command(*arguments: object) -> tuple[float, str]:
    start = time.perf_counter()
    result = subprocess.run([sys.argv[1], *map(str, arguments)], capture_output=True, text=True, check=True)
    return time.perf_counter() - start, result.stdout


def time_commands(directory: Path) -> None:
    for name in ("polynomial", "spectrum"):
        model = (WORKLOADS / f"{name}.stan", "--data", WORKLOADS / f"{name}.json")
        small, large, other = (directory / f"{name}-{size}.h5" for size in ("small", "large", "other"))
        draws = json.loads(time_command("sample", *model, "--seed", 1, "-o", small, "--json")[1])["draws"]
        time_command("sample", *model, "--seed", 1, "-o", large, "--draws", 100 * draws)
        print(f"{name}: mode {time_command('mode', *model)[0]:.2f} s")
        for file, length in ((small, draws), (large, 100 * draws)):
            commands = {
                "summary": (),
                "gof": (),
                "evidence": (),
                "compare": (small,),
                "update": (*model[1:], "-o", other, "--force"),
                "report": ("-o", directory / "report.html", "--force"),
            }
            times = (
                f"{command} {time_command(command, file, *arguments)[0]:.2f} s"
                for command, arguments in commands.items()
            )
            print(f"  32 x {length} draws:", ", ".join(times))


def time_against_arviz(directory: Path) -> None:
    import arviz

    model, file = directory / "normals.stan", directory / "normals.h5"
    model.write_text("parameters { vector[10] x; } model { x ~ std_normal(); }")
    time_command("sample", model, "--seed", 1, "--draws", 31250, "-o", file)
    lockstep_seconds = min(time_command("summary", file)[0] for _ in range(3))
    draws = arviz.from_netcdf(file)
    draws.posterior.load()
    start = time.perf_counter()
    arviz.summary(draws)
    arviz_seconds = time.perf_counter() - start
    print(f"a million draws of 10: the command {lockstep_seconds:.3f} s,", end=" ")
    print(f"ArviZ {arviz.__version__} in memory {arviz_seconds:.2f} s")


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        for part in sys.argv[2:] or ("commands", "arviz"):
            {"commands": time_commands, "arviz": time_against_arviz}[part](Path(directory))


if __name__ == "__main__":
    main()
