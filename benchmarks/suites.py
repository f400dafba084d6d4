"""Every suite by name, with its checkpoints and the peers that suit it."""

from itertools import product

from benchmarks.problem import Suite
from benchmarks.synthetic import bbob, mixint, pbo

GENERAL_PEERS = ("zoopt", "ngopt", "ngiohtuned", "optuna-tpe")
BINARY_PEERS = ("annealing", "rls", "one-plus-one", *GENERAL_PEERS)
CONTINUOUS_PEERS = ("slsqp", "bobyqa", "pycma", "pycma-lq", *GENERAL_PEERS)
MIXED_PEERS = ("catcmawm", "pycma", "pycma-lq", *GENERAL_PEERS, "optuna-gp")

SUITES = {
    "binary": Suite(pbo, list(product(range(1, 26), (25, 100))), (5, 15, 50), BINARY_PEERS),
    "continuous": Suite(bbob, list(product(range(1, 25), (5, 10, 20))), (20, 60, 200), CONTINUOUS_PEERS),
    "mixed": Suite(mixint, list(product(range(1, 25), (5, 10))), (20, 60, 200), MIXED_PEERS),
}
