"""Mixed problems of design with catalogue parts, and of operations."""

from __future__ import annotations

import math

import numpy as np
from numpy.random import Generator

from benchmarks.applied.physics import reflectance
from benchmarks.applied.ranges import SWITCH, Task, choice, real, varied, whole


def penalised(cost: float, *usages: float) -> float:
    """The cost, raised for each limit that is used beyond 1."""
    return cost * (1 + 3 * sum(max(usage - 1, 0) for usage in usages))


def vessel(rng: Generator) -> Task:
    """The cheapest pressure vessel of a given volume, from plates sold in sixteenths of an inch."""
    steels = rng.permutation(varied(rng, [(1, 1), (1.25, 1.2), (1.6, 1.75), (0.8, 0.9)], 0.05))
    volume = varied(rng, 1.3e6)

    def cost(x: np.ndarray) -> float:
        (strength, price), shell, head, radius, length = steels[int(x[0])], x[1] / 16, x[2] / 16, x[3], x[4]
        metal = 0.6224 * shell * radius * length + 1.7781 * head * radius**2
        welding = shell**2 * (3.1661 * length + 19.84 * radius)
        held = math.pi * radius**2 * (length + 4 / 3 * radius)
        walls = 0.0193 * radius / shell / strength, 0.00954 * radius / head / strength
        return penalised(price * (metal + welding), *walls, volume / held)

    return cost, [choice(4), whole(4, 40), whole(2, 40), real(20, 100), real(20, 240)]


def spring(rng: Generator) -> Task:
    """The cheapest coil spring from standard wire that is soft enough and carries its load."""
    wires = rng.permutation(varied(rng, [(11.5e6, 8e4, 1), (10e6, 7e4, 0.9), (11.2e6, 1e5, 1.3)], 0.05))
    load, travel = varied(rng, [10, 0.5])

    def cost(x: np.ndarray) -> float:
        (modulus, strength, price), wire, coils, diameter = wires[int(x[0])], 0.035 * 1.06 ** x[1], x[2], x[3]
        index = diameter / wire
        stress = 8 * load * index / (math.pi * wire**2) * (4 * index + 2) / (4 * index - 3)
        deflection = 8 * load * index**3 * coils / (modulus * wire)
        usages = stress / strength, travel / deflection, 6 / index
        return penalised(price * (coils + 2) * diameter * wire**2, *usages)

    return cost, [choice(3), whole(0, 24), whole(2, 20), real(0.15, 1.3)]


def mirror(rng: Generator) -> Task:
    """Choose six films, each a material and a thickness, to reflect one band and pass another."""
    indices, edge = rng.permutation([1.38, 1.46, 1.9, 2.35]), rng.uniform(520, 620)
    band = edge * np.append(np.linspace(0.78, 0.93, 10), np.linspace(1.1, 1.35, 10))

    def error(x: np.ndarray) -> float:
        return np.mean((reflectance(indices[x[:6].astype(int)], x[6:], band, 1.52) - (band < edge)) ** 2)

    return error, [choice(4)] * 6 + [real(10, 200)] * 6


def reaction(rng: Generator) -> Task:
    """A model of a coupling's yield: each catalyst and solvent has its own best temperature and time."""
    activity = rng.normal(0, 0.8, (6, 1, 1)) + rng.normal(0, 0.5, (6, 5, 1)) + rng.normal(0, 0.5, (5, 4))
    stability, spoiling = rng.uniform(70, 130, 6), varied(rng, np.full(4, 0.01), 0.7)

    def loss(x: np.ndarray) -> float:
        (catalyst, solvent, base), (celsius, hours, loading, excess) = x[:3].astype(int), x[3:]
        rate = (
            0.15
            * loading
            * excess
            / (1 + excess)
            * math.exp(activity[catalyst, solvent, base] + (celsius - 80) / 22)
        )
        dying = 0.3 * math.exp((celsius - stability[catalyst]) / 12)
        converted = 1 - math.exp(rate * math.expm1(-dying * hours) / dying)
        kept = math.exp(-spoiling[base] * excess * hours * math.exp((celsius - 80) / 30))
        return 2.5 * loading + 0.2 * hours - 100 * converted * kept

    ranges = [real(25, 150), real(0.25, 48, log=True), real(0.1, 10, log=True), real(1, 4)]
    return loss, [choice(6), choice(5), choice(4), *ranges]


def beam(rng: Generator) -> Task:
    """The lightest stepped cantilever: a profile, a stock width and a height for each of five segments."""
    profiles = rng.permutation([(1, 1), (0.5, 0.7), (0.42, 0.62)])  # area and stiffness, of a solid bar's
    load, sag = varied(rng, [3e4, 2.7])
    arms = 100.0 * np.arange(5, 0, -1)
    leverage = (arms**3 - (arms - 100) ** 3) / 3

    def volume(x: np.ndarray) -> float:
        (area, stiffness), widths, heights = profiles[x[:5].astype(int)].T, 0.5 * x[5:10], x[10:]
        inertia = stiffness * widths * heights**3 / 12
        stress, slenderness = load * arms * heights / 2 / inertia, heights / widths / (8 + 14 * area)
        usages = load / 2e7 * leverage @ (1 / inertia) / sag, stress.max() / 14000, slenderness.max()
        return penalised(100 * area @ (widths * heights), *usages)

    return volume, [choice(3)] * 5 + [whole(2, 14)] * 5 + [real(20, 70)] * 5


def microgrid(rng: Generator) -> Task:
    """Size and dispatch panels, turbines, a battery and a generator over five days of weather."""
    hours = np.arange(120)
    demand = 40 + 20 * np.sin((hours - 12) * np.pi / 12) + rng.normal(0, 4, 120)
    clear = np.repeat(rng.uniform(0.3, 1, 5), 24) * np.maximum(np.sin((hours - 6) * np.pi / 12), 0)
    wind, tilt = np.repeat(rng.weibull(2, 20), 6).clip(0, 1.4) ** 3 * 5, rng.uniform(20, 50)
    cells = rng.permutation(varied(rng, [(0.92, 0.35), (0.8, 0.22), (0.7, 0.2)]).clip(0, 0.97))

    def cost(x: np.ndarray) -> float:
        panels, angle, turbines, chemistry, modules, generator, reserve, charging = x.tolist()
        (efficiency, price), capacity, power = cells[int(chemistry)].tolist(), 20 * modules, 10 * generator
        supply = panels * math.cos(math.radians(angle - tilt)) * clear + turbines * wind
        stored, running = 0.5 * capacity, 0.0
        for need in (demand - supply).tolist():
            if need > 0 and stored - need < reserve * capacity and power:
                made = power if charging else min(need, power)
                need, running = need - made, running + 0.3 * made + 0.08 * power
            stored = min(stored - (need if need > 0 else efficiency * need), capacity)
            stored, running = max(stored, 0), running + 8 * max(-stored, 0)
        return running + 2.2 * panels + 110 * turbines + 2 * price * capacity + 2 * power

    ranges = [
        real(0, 500),
        real(0, 90),
        whole(0, 12),
        choice(3),
        whole(0, 50),
        whole(0, 10),
        real(0, 0.9),
        SWITCH,
    ]
    return cost, ranges


def inventory(rng: Generator) -> Task:
    """Choose a supplier and a reordering rule, by a simulation of 150 days with its demand fixed."""
    demands = rng.negative_binomial(3, 3 / (3 + varied(rng, 20)), 150).tolist()
    suppliers = rng.permutation(varied(rng, [(2, 60, 1.25), (5, 40, 1.1), (9, 90, 1)], 0.1)).tolist()

    def cost(x: np.ndarray) -> float:
        supplier, review, point, quantity, rush = x.tolist()
        lead, fee, price = suppliers[int(supplier)]
        stock, position, due, spent = 150.0, 150.0, [0.0] * 180, 0.0
        for day, demand in enumerate(demands):
            stock, position = stock + due[day] - demand, position - demand
            if stock < 0:
                rushed = -rush * stock
                stock, position, spent = stock + rushed, position + rushed, spent + 3 * rush * rushed
            if day % review == 0 and position <= point:
                due[day + round(lead)] += point + quantity - position
                position, spent = point + quantity, spent + fee
            spent += price * demand + max(0.05 * stock, -0.8 * stock)
        return spent / len(demands)

    return cost, [choice(3), whole(1, 14), whole(0, 400), whole(10, 1000, log=True), real(0, 1)]


def active_filter(rng: Generator) -> Task:
    """Match a Butterworth low-pass with two Sallen-Key stages: E12 resistors, E6 capacitors, a trimmer."""
    relative = np.geomspace(0.1, 4, 30)
    s, wanted = 2j * np.pi * varied(rng, 1500, 0.5) * relative, -10 * np.log10(1 + relative**8)

    def error(x: np.ndarray) -> float:
        first, second = 1e3 * 10 ** (x[:4].reshape(2, 2, 1) / 12)
        feedback, grounded = 1e-9 * 10 ** (x[4:8].reshape(2, 2, 1) / 6)
        stages = 1 + s * grounded * (first + second) + s**2 * first * second * feedback * grounded
        return np.sqrt(np.mean((20 * np.log10(x[8] / np.abs(stages.prod(axis=0))) - wanted) ** 2))

    return error, [whole(0, 24)] * 4 + [whole(0, 15)] * 4 + [real(0.8, 1.5)]


def assembly_line(rng: Generator) -> Task:
    """Choose five machines, their speeds and the buffers between them, for profit over 60 simulated jobs."""
    times = varied(rng, np.ones(5), 0.25) * rng.gamma(3, 1 / 3, (60, 5))
    luck, models = rng.random((60, 5)), rng.permutation([(1.15, 0.04, 1), (1, 0.02, 2), (0.8, 0.03, 4)])

    def loss(x: np.ndarray) -> float:
        (slowness, faults, price), speeds = models[x[:5].astype(int)].T, x[5:10]
        room = [*(x[10:].astype(int) + 1).tolist(), 0]
        left = [[0.0] * 6 for _ in range(12)]  # when each job left each machine
        for job in (times * slowness / speeds + 4 * (luck < faults * speeds**2)).tolist():
            clock, row = 0.0, [0.0] * 6
            for i, time in enumerate(job):
                row[i] = clock = max(max(clock, left[-1][i]) + time, left[-room[i]][i + 1])
            left.append(row)
        return price.sum() + 2 * speeds @ speeds + 0.4 * x[10:].sum() - 100 * 60 / left[-1][4]

    return loss, [choice(3)] * 5 + [real(0.6, 2.2)] * 5 + [whole(0, 10)] * 4
