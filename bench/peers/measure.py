"""Measures one peer on one model, on one thread, and prints one line of JSON."""

import argparse
import importlib
import json
import os
from pathlib import Path

PEERS = {
    "cmdstan": ("peer_cmdstan", "run_cmdstan"),
    "stanli": ("peer_stanli", "run_stanli"),
    "nutpie": ("peer_nutpie", "run_nutpie"),
    "numpyro": ("peer_numpyro", "run_numpyro"),
    "jax-rwm": ("peer_jax", "run_rwm"),
    "jax-hmc": ("peer_jax", "run_hmc"),
    "jags": ("peer_r", "run_jags"),
    "mcmcpack": ("peer_r", "run_mcmcpack"),
}
XLA_FLAGS = "--xla_cpu_multi_thread_eigen=false"
# Compiles a whole loop as one kernel, which makes single-chain NUTS up to four times faster on small models.
XLA_FUSED_LOOPS = " --xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=100000000"


def configure_environment(fused_loops: bool) -> None:
    """Must precede the first import of NumPy or JAX."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[name] = "1"
    os.environ["JAX_PLATFORMS"] = "cpu"
    os.environ.setdefault("XLA_FLAGS", XLA_FLAGS + XLA_FUSED_LOOPS * fused_loops)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("model", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seconds", type=float, default=3.0, help="approximate sampling time")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="see the peer's module")
    arguments = parser.parse_args()
    configure_environment(fused_loops=arguments.peer == "numpyro")
    from common import Job, score_run

    options = dict(option.split("=", 1) for option in arguments.set)
    model, data = arguments.model.resolve(), arguments.data.resolve()
    job = Job(data.stem, model, data, arguments.seconds, arguments.seed, options)
    module, function = PEERS[arguments.peer]
    print(json.dumps(score_run(getattr(importlib.import_module(module), function)(job))))


if __name__ == "__main__":
    main()
