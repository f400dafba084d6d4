"""Continuous problems of design and control."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator
from scipy.interpolate import CubicSpline
from scipy.linalg import expm
from scipy.signal import lfilter
from scipy.spatial.distance import pdist

from benchmarks.applied.ranges import Task, real, varied


def laser(rng: Generator) -> Task:
    """Set 16 phases of a pulse shaper to undo dispersion, for the most second-harmonic light."""
    frequency = np.linspace(-1, 1, 64)
    spectrum = np.exp(-(frequency**2) / 0.6)
    dispersion = np.polynomial.legendre.legval(frequency, [0, 0, *rng.normal(0, [3, 2.5, 2, 1.5, 1])])
    spline = CubicSpline(np.linspace(-1, 1, 16), np.eye(16))(frequency)

    def harmonic(phase: np.ndarray) -> float:
        return np.sum(np.abs(np.fft.fft(spectrum * np.exp(1j * phase), 128)) ** 4)

    ideal = harmonic(np.zeros(64))
    return lambda x: -harmonic(dispersion + spline @ x) / ideal, [real(-2 * np.pi, 2 * np.pi)] * 16


def pid(rng: Generator) -> Task:
    """Tune a filtered PID controller of a slow plant with dead time. Much of the box is unstable."""
    step, poles = 0.2, np.exp(-0.2 / varied(rng, [4, 1.5, 0.5], 0.3))
    plant_bottom = np.poly(poles)
    plant_top = np.append(np.zeros(rng.integers(3, 8)), varied(rng, 1.5, 0.3) * plant_bottom.sum())
    time = step * np.arange(300)

    def loss(x: np.ndarray) -> float:
        gain, integral, derivative, lag, weight = x
        smooth = np.array([lag + step, -lag])
        bottom = np.convolve([1, -1], smooth)
        summed = step / integral * np.append(smooth, 0)
        feedback = gain * (bottom + summed + derivative * np.array([1, -2, 1]))
        loop = np.convolve(plant_top, feedback)
        loop[: len(plant_bottom) + 2] += np.convolve(plant_bottom, bottom)
        tracking = lfilter(np.convolve(plant_top, gain * (weight * bottom + summed)), loop, np.ones(300))
        upset = lfilter(np.convolve(plant_top, bottom), loop, np.ones(300))
        error = step * (1 + 0.1 * time) @ (np.abs(1 - tracking) + np.abs(upset))
        return min(error, 1e4) + 0.05 * abs(feedback[0] / bottom[0])  # the last term is the gain on noise

    ranges = [real(0.02, 10, log=True), real(0.5, 100, log=True), real(0.01, 10, log=True)]
    return loss, [*ranges, real(0.02, 5, log=True), real(0, 1)]


def reflectance(indices: np.ndarray, thicknesses: np.ndarray, wavelengths: np.ndarray, glass: float):
    """Of a stack of thin films on glass at normal incidence, the first film lying on the glass."""
    admittance = np.full(len(wavelengths), glass, dtype=complex)
    tangents = 1j * np.tan(2 * np.pi * np.outer(indices * thicknesses, 1 / wavelengths))
    for index, tangent in zip(indices, tangents, strict=True):
        admittance = index * (admittance + index * tangent) / (index + admittance * tangent)
    return np.abs((1 - admittance) / (1 + admittance)) ** 2


def coating(rng: Generator) -> Task:
    """Choose eight film thicknesses for the least reflection over a band: many local optima."""
    indices, glass = np.tile(varied(rng, [2.2, 1.4], 0.03), 4), rng.uniform(1.45, 1.8)
    band = np.linspace(*varied(rng, [420, 720], 0.06), 24)
    return lambda x: reflectance(indices, x, band, glass).mean(), [real(5, 160)] * 8


def truss(rng: Generator) -> Task:
    """Size the ten-bar truss for weight; excess stress or sag is penalised, so the optimum is on a ridge."""
    nodes = 360.0 * np.array([(2, 1), (2, 0), (1, 1), (1, 0), (0, 1), (0, 0)])
    bars = np.array([(4, 2), (2, 0), (5, 3), (3, 1), (3, 2), (1, 0), (4, 3), (5, 2), (2, 1), (3, 0)])
    spans = nodes[bars[:, 1]] - nodes[bars[:, 0]]
    lengths, stretch = np.linalg.norm(spans, axis=1), np.zeros((10, 6, 2))
    stretch[range(10), bars[:, 1]], stretch[range(10), bars[:, 0]] = spans, -spans
    stretch = stretch[:, :4].reshape(10, 8) / lengths[:, None]  # the last two nodes are fixed to the wall
    loads = varied(rng, [0, -10, 0, -90, 0, -10, 0, -90], 0.2)

    def loss(areas: np.ndarray) -> float:
        moves = np.linalg.solve(stretch.T * (1e4 * areas / lengths) @ stretch, loads)
        stresses = 1e4 * stretch @ moves / lengths
        excess = max(np.abs(moves).max() / 2, np.abs(stresses).max() / 25, 1) - 1
        return 0.1 * areas @ lengths * (1 + 1.5 * excess)

    return loss, [real(0.1, 40)] * 10


def reactor(rng: Generator) -> Task:
    """Choose temperature, time and catalyst for the most profit from A → B → C with a side reaction."""
    rates, energies = varied(rng, [0.05, 0.006, 0.004], 0.4), varied(rng, [6000, 9500, 4000], 0.08)

    def loss(x: np.ndarray) -> float:
        celsius, minutes, catalyst = x
        make, spoil, side = rates * np.exp(energies * (1 / 350 - 1 / (celsius + 273)))
        make *= 2 * catalyst / (1 + catalyst)
        product = expm(minutes * np.array([[-make - side, 0], [make, -spoil]]))[1, 0]
        return 0.03 * catalyst + 0.0006 * minutes - product

    return loss, [real(20, 160), real(1, 300, log=True), real(0.05, 10, log=True)]


def cluster(rng: Generator) -> Task:
    """Arrange five unlike atoms about a sixth for the least Morse energy; rotation leaves it unchanged."""
    depths, radii = varied(rng, np.ones(15), 0.2), varied(rng, np.ones(15), 0.06)

    def energy(x: np.ndarray) -> float:
        decay = np.exp(3 * (radii - pdist(np.append(x, [0, 0, 0]).reshape(6, 3))))
        return depths @ (decay * (decay - 2))

    return energy, [real(-reach, 3.5 - reach) for reach in rng.uniform(1.3, 2.2, 15)]


def robot_arm(rng: Generator) -> Task:
    """Plan four poses of a three-link arm that end at a goal, move little and keep clear of an obstacle."""
    links, start = varied(rng, [1, 0.8, 0.5]), rng.normal(0, 0.2, 3)
    goal, obstacle = varied(rng, [1.6, 1.7]) * np.exp(1j * varied(rng, [2, 0.9], 0.1))
    between = np.array([np.interp(np.linspace(0, 4, 17), range(5), row) for row in np.eye(5)]).T

    def loss(x: np.ndarray) -> float:
        poses = np.vstack([start, x.reshape(4, 3)])
        joints = np.cumsum(links * np.exp(1j * np.cumsum(between @ poses, axis=1)), axis=1)
        intrusion = np.maximum(0.5 - np.abs(joints - obstacle), 0)
        return (
            10 * abs(joints[-1, -1] - goal) ** 2
            + np.sum(np.diff(poses, axis=0) ** 2)
            + 20 * np.sum(intrusion**2)
        )

    return loss, [real(-1, np.pi), real(-2.6, 2.6), real(-2, 2)] * 4


def suspension(rng: Generator) -> Task:
    """Tune a car's spring, damper, seat and tuned mass for comfort and grip on a rough road."""
    body, wheel, driver, tyre = varied(rng, [300, 40, 70, 2e5])
    s = 2j * np.pi * np.geomspace(0.3, 25, 60)
    road = 1 / np.abs(s)

    def loss(x: np.ndarray) -> float:
        strut, seat, absorber = x[0] + x[1] * s, x[2] + x[3] * s, x[4] + x[5] * s
        to_driver = seat / (seat + driver * s**2)
        above = (body + driver * to_driver) * s**2
        to_body = strut / (strut + above)
        hub = tyre / (tyre + (wheel + 5 * absorber / (absorber + 5 * s**2)) * s**2 + above * to_body)
        shake, grip = s**2 * to_driver * to_body * hub, 1 - hub
        travels = (1 - to_body) * hub, (1 - to_driver) * to_body * hub
        sag = 2e4 / x[0] + 5e3 / x[2]
        return sag + np.sum(np.abs([shake / 40, 2 * grip, travels[0], 2 * travels[1]]) ** 2 @ road)

    springs, dampers = real(1e3, 2e5, log=True), real(20, 1e4, log=True)
    return loss, [springs, dampers] * 3
