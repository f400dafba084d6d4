"""Measure the slow problems on a grid, once: python -m benchmarks.applied.tabulate"""

from __future__ import annotations

import lzma
from itertools import product
from pathlib import Path

import numpy as np

TABLES = Path(__file__).parent / "tables.npz"

BOOSTING_GRID = {
    "learning_rate": np.geomspace(0.004, 1, 6),
    "subsample": (0.2, 0.6, 1.0),
    "max_depth": (1, 2, 3, 4, 5),
    "min_samples_leaf": (1, 4, 16, 64),
    "max_features": (1, "sqrt", None),
}
BOOSTING_TREES = (2, 4, 8, 16, 32, 64, 128)
XZ_GRID = {
    "lc": range(4),
    "lp": range(2),
    "pb": range(5),
    "mode": (lzma.MODE_FAST, lzma.MODE_NORMAL),
    "mf": (lzma.MF_HC3, lzma.MF_HC4, lzma.MF_BT2, lzma.MF_BT3, lzma.MF_BT4),
    "nice_len": (4, 6, 9, 14, 24, 48, 128, 273),
    "depth": (1, 2, 4, 16, 128),
}


def boosting_errors() -> np.ndarray:
    """The validation error of scikit-learn's gradient boosting on Friedman's first regression problem."""
    from sklearn.datasets import make_friedman1
    from sklearn.ensemble import GradientBoostingRegressor

    data, target = make_friedman1(1300, noise=1.5, random_state=0)
    errors = []
    for values in product(*BOOSTING_GRID.values()):
        settings = dict(zip(BOOSTING_GRID, values, strict=True))
        model = GradientBoostingRegressor(n_estimators=BOOSTING_TREES[-1], random_state=0, **settings)
        stages = list(model.fit(data[:300], target[:300]).staged_predict(data[300:]))
        errors += [np.sqrt(np.mean((stages[trees - 1] - target[300:]) ** 2)) for trees in BOOSTING_TREES]
    return np.float32(errors).reshape(*map(len, BOOSTING_GRID.values()), -1)


def xz_sizes() -> np.ndarray:
    """The bytes that liblzma needs for a made-up log file followed by a block of 16-bit samples."""
    rng = np.random.default_rng(0)
    words = ["GET /index", "GET /api/items", "POST /api/orders", "GET /static/app.js", "PUT /api/items"]
    log = "".join(
        f"{1000 + 7 * line} user{rng.zipf(1.6) % 50} {rng.choice(words)}/{rng.zipf(1.4) % 999} 200\n"
        for line in range(150)
    )
    samples = 300 * np.sin(np.arange(1000) / 9) + rng.normal(0, 2, 1000)
    data = log.encode() + samples.astype("<i2").tobytes()
    sizes = []
    for values in product(*XZ_GRID.values()):
        options = dict(zip(XZ_GRID, values, strict=True), id=lzma.FILTER_LZMA2, dict_size=1 << 13)
        sizes.append(len(lzma.compress(data, lzma.FORMAT_RAW, filters=[options])))
    return np.uint16(sizes).reshape(*map(len, XZ_GRID.values()))


if __name__ == "__main__":
    np.savez_compressed(TABLES, boosting=boosting_errors(), xz=xz_sizes())
