"""`explain`: a first version, which moves one parameter at a time and assumes no noise."""

import itertools
import math
from typing import Any

import numpy as np

from basinwise.evaluation.backend import evaluate
from basinwise.landscape.findings import Effect, Effects, Interaction, Interactions, Quality, Slice
from basinwise.landscape.landscape import Landscape
from basinwise.study import Result, Study, load


def explain(result: Any, objective: Any = None, *, budget: int | None = None, **_: Any) -> Landscape:
    result = result if isinstance(result, Result) else load(result)
    space, sign, centre = result.space, result.settings.sign, result.best.numbers
    study = Study.continuing(result) if objective else None
    known = {trial.numbers.astype(float).tobytes(): trial.loss(sign) for trial in result.trials}
    most = len(known) + (budget or 10 * space.size)

    def change(moves: dict[int, float]) -> tuple[dict[str, Any], float]:
        point = space.points(centre)
        point[list(moves)] = list(moves.values())
        x, key = space.decode(numbers := space.numbers(point)), numbers.tobytes()
        if key not in known and study and len(known) < most and space.allows(numbers):
            known[key] = study.add(x, evaluate(objective, x).outcome).loss(sign)
        return space.flatten(x), known.get(key, math.nan) - sign * result.fun

    effects, worst, best = Effects(), {}, space.flatten(result.x)
    for i, name in enumerate(space.names):
        places = np.unique([*np.linspace(0, 1, min(5, space.levels[i] or 5)), space.points(centre)[i]])
        seen = [(u, x[name], c) for u in places for x, c in [change({i: u})] if name in x and c == c]
        seen = list({repr(row[1]): row for row in seen}.values())
        if len(seen) < 2:
            effects[name] = Effect(name=name, best=best.get(name), note="not tried alone")
            continue
        changes, values = np.array([row[2] for row in seen]), [row[1] for row in seen]
        worst[i] = top = seen[changes.argmax()]
        scale: Any = "options" if space.bits[i] or space.choices[i] else "linear"
        line = Slice(values, changes, changes, changes, np.isfinite(changes), scale)
        verdict: Any = "matters" if top[2] > 0 else "negligible"
        effects[name] = Effect(*[top[2]] * 3, verdict, name=name, best=best[name], worst=top[1], slice=line)
    pairs = []
    for i, j in itertools.combinations(worst, 2):
        size = change({i: worst[i][0], j: worst[j][0]})[1] - worst[i][2] - worst[j][2]
        if math.isfinite(size):
            verdict = "matters" if abs(size) > 1e-9 else "negligible"
            pairs.append(Interaction(size, size, size, verdict, names=(space.names[i], space.names[j])))
    after = study.result() if study else result
    return Landscape(
        after, after.fun != result.fun, after.nfev - result.nfev, result.x, result.fun, 0.0, 0.0, effects,
        Interactions(space.names, pairs), None, [], None, None, Quality("unknown"), [], False, (),
    )  # fmt: skip
