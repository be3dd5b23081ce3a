"""Records what CmdStan computes for the programs of tests/stan, as the NAME.expected.json that the tests read."""

import argparse
import json
from pathlib import Path

from oracle import compare, run_cmdstan, run_probe

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cmdstan", type=Path, help="the directory of CmdStan")
    parser.add_argument("programs", type=Path, nargs="+")
    parser.add_argument("--probe", type=Path, default=Path("build/bench/bin/probe"), help="chooses the points")
    arguments = parser.parse_args()
    for program in arguments.programs:
        data = program.with_suffix(".json") if program.with_suffix(".json").exists() else None
        try:
            actual = run_probe(arguments.probe, program, data)
            expected = run_cmdstan(arguments.cmdstan, program, data, actual)
        except RuntimeError as error:
            print(f"{program}: {error}")
            continue
        arrays = {"lp__": expected.lp, "gradient__": expected.gradient, **expected.values}
        lines = [f'"{name}": {json.dumps(array.tolist(), separators=(",", ":"))}' for name, array in arrays.items()]
        program.with_suffix(".expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
        errors = compare(actual.evaluation, expected)
        differing = [name for name, error in errors.values.items() if error > 1e-9]
        print(
            f"{program}: density {errors.lp:.0e}, gradient {errors.gradient:.0e}",
            *differing,
            actual.warnings,
            flush=True,
        )
