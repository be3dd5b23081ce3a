"""Default runs on one thread, from 10 to a million rows and from 1 to 10,000 parameters. Prints a table."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from runner import run_sample

REGRESSION = """data { int N; int K; matrix[N, K] X; array[N] %s y; }
parameters { real a; vector[K] b; %s }
model { a ~ normal(0, 5); b ~ normal(0, 2); %s }"""
NORMAL = REGRESSION % ("real", "real<lower=0> s;", "s ~ exponential(1); y ~ normal(a + X * b, s);")
POISSON = REGRESSION % ("int", "", "y ~ poisson_log(a + X * b);")
EFFECTS = "data { int J; vector[J] y; } parameters { vector[J] e; } model { e ~ normal(0, 2); y ~ student_t(4, e, 1); }"


def generate_cases() -> Iterator[tuple[str, str, dict[str, object]]]:
    rng = np.random.default_rng(5)
    for row_count in (10, 1000, 100_000, 1_000_000):
        x = rng.normal(size=(row_count, 3)).round(4)
        mean = 0.5 + x @ [0.3, -0.2, 0.1]
        design = {"N": row_count, "K": 3, "X": x.tolist()}
        yield f"normal regression, {row_count:,} rows", NORMAL, {**design, "y": rng.normal(mean).round(4).tolist()}
        yield f"Poisson regression, {row_count:,} rows", POISSON, {**design, "y": rng.poisson(np.exp(mean)).tolist()}
    for count in (1, 100, 1000, 10_000):
        yield f"{count:,} robust effects", EFFECTS, {"J": count, "y": rng.normal(0, 2, count).round(4).tolist()}


def main() -> None:
    phases = ("setup", "warmup", "sampling", "diagnostics", "total")
    print("| Model | Status | Sampler | Set-up | Warm-up | Sampling | Diagnostics | Total |")
    print("|---|---|---|--:|--:|--:|--:|--:|")
    for name, program, data in generate_cases():
        with tempfile.TemporaryDirectory() as directory:
            model, data_file = Path(directory) / "model.stan", Path(directory) / "data.json"
            model.write_text(program)
            data_file.write_text(json.dumps(data))
            run = run_sample(model, data_file, 1, ["--threads", "1"])
        seconds = [f"{run.summary['seconds'][phase]:.3f}" for phase in phases]
        print("| " + " | ".join([name, str(run.status), run.summary["sampler"], *seconds]) + " |", flush=True)


if __name__ == "__main__":
    main()
