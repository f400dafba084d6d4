"""The Hessian and error bars, beside iminuit and numdifftools."""

import warnings

import numpy as np
from scipy.linalg import eigvals

import basinwise as bw
from benchmarks.nist import load_all

# What sets the peers' steps: their defaults first, and then a scan that only knowing the truth could judge.
ERRORDEFS = (1, 1e2, 1e3, 1e4, 1e5, 1e6)
STEPS = (None, 0.03, 0.1, 0.3, 1, 2)


class Counted:
    def __init__(self, function):
        self.function, self.calls = function, 0

    def __call__(self, x):
        self.calls += 1
        return self.function(x)


def rotated_quadratic(rng, size, condition):
    rotation = np.linalg.qr(rng.normal(size=(size, size)))[0]
    hessian = rotation * np.geomspace(1, condition, size) @ rotation.T
    bottom = rng.uniform(-2, 2, size)
    return lambda x: float((x - bottom) @ hessian @ (x - bottom)) / 2, hessian, bottom


def worst_error(estimate, hessian):
    """Of the generalised eigenvalues; infinite without an estimate."""
    if estimate is None or not np.isfinite(estimate).all():
        return np.inf
    return float(np.abs(eigvals(estimate, hessian) - 1).max())


def minuit(function, start, errordef=1.0):
    from iminuit import Minuit

    fit = Minuit(function, start)
    fit.errordef = errordef
    return fit


def minuit_hessian(fit):
    if fit.covariance is None or not np.isfinite(fit.covariance).all():
        return None
    return 2 * fit.errordef * np.linalg.pinv(np.array(fit.covariance))


def exact(runs):
    print("Evaluations in all for the optimum to 1e-6 and the Hessian to 1%; condition 1e4")
    print(" n  limit  reached  median  most  worst error  MIGRAD median (reached)")
    for size, limit in (5, 65), (10, 180), (20, 600):
        rows = []
        for seed in range(runs):
            function, hessian, _ = rotated_quadratic(np.random.default_rng(seed), size, 1e4)
            space = bw.Float(-5, 5, shape=size)
            result = bw.minimize(function, space, budget=limit, target=1e-6, seed=seed)
            # The search's own trials often suffice; the effects are not asked for here.
            landscape = bw.explain(result)
            if landscape.quality.grade != "good" or result.fun > 1e-6:
                landscape = bw.explain(result, function, budget=limit - result.nfev)
            error = worst_error(landscape.hessian, hessian)
            fit = minuit(counted := Counted(function), np.zeros(size))
            fit.tol = 1e-4
            fit.migrad()
            theirs = fit.fval <= 1e-6 and worst_error(minuit_hessian(fit), hessian) <= 0.01
            rows.append(
                (
                    landscape.result.fun <= 1e-6 and error <= 0.01,
                    landscape.result.nfev,
                    error,
                    counted.calls,
                    theirs,
                )
            )
        reached, spent, errors, calls, theirs = np.transpose(rows)
        print(
            f"{size:2} {limit:6} {reached.sum():5.0f}/{runs:<2} {np.median(spent):7.0f} "
            f"{spent.max():5.0f} {errors.max():12.1e} {np.median(calls):14.0f} ({theirs.sum():.0f})"
        )


def noisy(runs):
    """The peers are given the true optimum, and average repeats to use our whole budget."""
    import numdifftools

    print("Median worst error of the Hessian; n=5, condition 100, 600 evaluations")
    print(
        "shape      noise  basinwise  within 2 errors  wrongly good  iminuit  (tuned)  numdifftools  (tuned)"
    )
    size, budget = 5, 600
    for shape, noise in (("quadratic", 0.01), ("quadratic", 1), ("cosh", 0.01), ("skewed", 0.001)):
        rows = []
        for seed in range(runs):
            rng = np.random.default_rng(seed)
            bowl, hessian, bottom = rotated_quadratic(rng, size, 100)
            root = np.linalg.cholesky(hessian).T
            shapes = {
                "quadratic": bowl,
                "cosh": lambda x, r=root, b=bottom: float(25 * (np.cosh(r @ (x - b) / 5) - 1).sum()),
                "skewed": lambda x, r=root, b=bottom: float(25 * (np.expm1(z := r @ (x - b) / 5) - z).sum()),
            }

            def function(x, truth=shapes[shape], rng=rng, noise=noise):
                return truth(x) + noise * rng.normal()

            def averaged(method, function=function):
                method(counted := Counted(function))
                repeats = max(1, round(budget / counted.calls))
                return method(lambda x: np.mean([function(x) for _ in range(repeats)]))

            result = bw.minimize(function, bw.Float(-5, 5, shape=size), budget=budget // 2, seed=seed)
            ours = bw.explain(result, function, budget=budget - result.nfev)
            error = worst_error(ours.hessian, hessian)
            inside = (
                0
                if ours.hessian is None
                else np.mean(np.abs(ours.hessian - hessian) <= 2 * ours.hessian_error)
            )
            methods = [
                lambda f, b=bottom, up=up: minuit_hessian(minuit(f, b, up).hesse()) for up in ERRORDEFS
            ]
            methods += [lambda f, b=bottom, s=step: numdifftools.Hessian(f, step=s)(b) for step in STEPS]
            with warnings.catch_warnings(action="ignore"):
                theirs = [worst_error(averaged(method), hessian) for method in methods]
            rows.append((error, inside, ours.quality.grade == "good" and error > 0.1, *theirs))
        medians, means = np.median(rows, axis=0), np.mean(np.array(rows)[:, 1:3], axis=0)
        by_minuit, by_differences = np.split(medians[3:], [len(ERRORDEFS)])
        print(
            f"{shape:<10} {noise:5} {medians[0]:10.2g} {means[0]:16.0%} {means[1]:13.0%} {by_minuit[0]:8.2g} "
            f"{by_minuit.min():8.2g} {by_differences[0]:13.2g} {by_differences.min():8.2g}"
        )


def ranks(runs):
    print("cond(Ĥ⁻¹H) - 1 from ranks; n=10, condition 1000, up to 3,000 evaluations")
    print("centre off by  probes  median  worst")
    for off in (0, 0.01, 0.1):
        rows = []
        for seed in range(runs):
            rng = np.random.default_rng(seed)
            bowl, hessian, bottom = rotated_quadratic(rng, 10, 1000)

            def score(x, bowl=bowl):
                return np.log1p(bowl(x))

            result = bw.minimize(
                score,
                bw.Float(-5, 5, shape=10),
                budget=1,
                start=bottom + off * rng.normal(size=10),
                seed=seed,
            )
            landscape = bw.explain(result, score, budget=3000, ranks_only=True)
            ratios = eigvals(landscape.hessian, hessian).real
            rows.append((landscape.nfev, ratios.max() / ratios.min() - 1))
        spent, errors = np.transpose(rows)
        print(f"{off:13} {np.median(spent):7.0f} {np.median(errors):7.4f} {np.abs(errors).max():6.4f}")


def nist(folder):
    """Solved: the certified sum of squares to 0.01%, or each parameter to a tenth of its deviation."""
    print(f"{'':16} | {'basinwise':42} | {'iminuit':31} | JᵀJ against")
    columns = "calls  solved  trusted  worst bar"
    print(f"problem    start | {columns}  grade   | {columns} | the Hessian")
    totals = np.zeros((2, 4), dtype=int)
    for fit in load_all(folder):
        gap = _deviations_by_full_hessian(fit) / fit.deviations
        for number, start in enumerate(fit.starts, 1):
            *ours, grade = _our_fit(fit, start)
            cells = []
            for total, (x, bars, trusted, calls) in zip(totals, (ours, _minuit_fit(fit, start)), strict=True):
                close = (np.abs(x - fit.certified) < fit.deviations / 10).all()
                solved = close or fit.rss(x) <= fit.certified_rss * 1.0001
                # Some models are the same with their terms swapped, so parameters are matched by size.
                matched = np.argsort(np.abs(x))[np.argsort(np.argsort(np.abs(fit.certified)))]
                ratios = bars[matched] / fit.deviations
                worst = np.abs(ratios - 1).max()
                right = worst <= 0.05 or np.abs(ratios / gap - 1).max() <= 0.05
                total += solved, solved and worst <= 0.05, solved and right, solved and trusted and not right
                cells.append(f"{calls:5}  {solved!s:6}  {trusted!s:7}  {min(worst, 9.99):9.1%}")
            apart = np.abs(gap - 1).max()
            print(f"{fit.name:<10} {number:5} | {cells[0]}  {grade:7.7} | {cells[1]} | {apart:.1%}")
    for name, (solved, within, right, wrong) in zip(("basinwise", "iminuit"), totals, strict=True):
        print(f"{name}: solved {solved} of 54; bars within 5% of the certified ones {within},", end=" ")
        print(f"or of the full Hessian's {right}; wrong but trusted {wrong}")


def _our_fit(fit, start):
    space = bw.Float(start=start)
    result = bw.minimize(fit.rss, space, budget=300 * len(start), seed=0, progress=False)
    landscape = bw.explain(result, fit.rss, progress=False)
    bars = np.full(len(start), np.nan)
    if landscape.hessian is not None:
        with warnings.catch_warnings(action="ignore"):
            bars = np.sqrt(np.diag(landscape.covariance("rss", len(fit.y))))
    grade = landscape.quality.grade
    return landscape.result.x, bars, grade == "good", landscape.result.nfev, grade


def _minuit_fit(fit, start):
    """The data's errors are unknown: so fit, rescale to a reduced chi-square of 1, and fit again."""
    counted = Counted(fit.rss)
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        peer = minuit(counted, start).migrad()
        for _ in range(2):
            if 0 < peer.fval < np.inf:
                peer.errordef = peer.fval / fit.degrees_of_freedom
            peer.migrad()
        peer.hesse()
    return np.array(peer.values), np.array(peer.errors), peer.valid and peer.accurate, counted.calls


def _deviations_by_full_hessian(fit):
    """JᵀJ, and the residuals' own curvature, by differences of the model at the certified point."""
    steps = np.diag(
        1e-4 * np.minimum(np.abs(fit.certified), 1e3 * fit.deviations + 1e-2 * np.abs(fit.certified))
    )

    def slopes(at):
        return np.array([fit.residuals(at + step) - fit.residuals(at - step) for step in steps]) / 2

    jacobian, residuals = slopes(fit.certified), fit.residuals(fit.certified)
    bends = np.array(
        [(slopes(fit.certified + step) - slopes(fit.certified - step)) @ residuals / 2 for step in steps]
    )
    variances = (
        np.diag(np.linalg.inv(jacobian @ jacobian.T + bends)) * fit.certified_rss / fit.degrees_of_freedom
    )
    return np.sqrt(variances) * np.diag(steps)


PARTS = {"exact": (exact, 10), "noisy": (noisy, 10), "ranks": (ranks, 10)}
