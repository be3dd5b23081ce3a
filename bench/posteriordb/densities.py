"""Checks every posterior of posteriordb against stanli or CmdStan, and times set-up and a gradient on one core.

Needs `pip install stanli bridgestan`, and the program `probe` of a build with benchmarks.
"""

import argparse
import functools
import statistics
import tempfile
from pathlib import Path

from oracle import compare, run_cmdstan, run_probe, run_stanli
from unpack import unpack

TOLERANCE = 1e-8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="of posteriordb")
    parser.add_argument("only", nargs="*", help="parts of the names to run")
    parser.add_argument("--probe", type=Path, default=Path("build/bench/bin/probe"))
    parser.add_argument(
        "--directory",
        type=Path,
        default=Path(tempfile.gettempdir()) / "posteriordb",
        help="where to unpack the posteriors",
    )
    parser.add_argument("--cmdstan", type=Path, help="compare with the CmdStan in this directory, not with stanli")
    arguments = parser.parse_args()

    peer = functools.partial(run_cmdstan, arguments.cmdstan) if arguments.cmdstan else run_stanli
    names = [n for n in unpack(arguments.checkout, arguments.directory) if any(o in n for o in arguments.only or [""])]
    setups, ratios, match_count = [], [], 0
    print(
        "| Posterior | Error: density | gradient | derived | Set-up (s) | Gradient (µs) | Peer's (µs) | Ratio | Note |"
    )
    print("|---" * 9 + "|")
    for name in names:
        program, data = arguments.directory / f"{name}.stan", arguments.directory / f"{name}.json"
        try:
            actual = run_probe(arguments.probe, program, data)
            expected = peer(program, data, actual)
        except RuntimeError as error:
            message = str(error).splitlines()[0].replace(str(arguments.directory), "")
            print(f"| {name} | | | | | | | | {message} |", flush=True)
            continue
        errors = compare(actual.evaluation, expected)
        worst = max(errors.values, key=errors.values.__getitem__)
        match_count += errors.lp <= TOLERANCE
        setups.append(actual.setup_seconds)
        ratios.append(expected.gradient_seconds / actual.evaluation.gradient_seconds)
        notes = [f"{worst} differs"] * (errors.values[worst] > TOLERANCE) + actual.warnings.splitlines()[:1]
        print(
            f"| {name} | {errors.lp:.0e} | {errors.gradient:.0e} | {errors.values[worst]:.0e} | {setups[-1]:.3f} "
            f"| {actual.evaluation.gradient_seconds * 1e6:.3f} | {expected.gradient_seconds * 1e6:.1f} "
            f"| {ratios[-1]:.1f} | {'; '.join(notes)} |",
            flush=True,
        )
    print(f"\n{match_count} of {len(names)} match to {TOLERANCE}. Median set-up {statistics.median(setups):.3f} s.")
    print(f"Median gradient per chain {statistics.median(ratios):.1f} times faster than the peer's.")


if __name__ == "__main__":
    main()
