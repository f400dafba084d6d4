"""How many times fewer evaluations basinwise needs than the best peer. See README.md."""

import os

# Before NumPy loads: idle BLAS threads spin, which would be counted as optimiser time.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
