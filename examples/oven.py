"""An oven under PID control. Prints its mean error, in degrees, over one firing.

The heater is slow, the thermometer is late and coarse, and the door is opened half-way through.
"""

import argparse
import math
from collections import deque

STEP, DURATION, DELAY = 0.1, 1800, 8  # seconds
ROOM = 20.0  # degrees


def wanted(time):
    return 180.0 if time < 1200 else 140.0


def mean_error(gain, integral_time, derivative_time, window, anti_windup):
    temperature, heat, integral, total = ROOM, 0.0, 0.0, 0.0
    on_their_way = deque([ROOM] * round(DELAY / STEP))
    readings = deque([ROOM] * round(window / STEP))
    for tick in range(round(DURATION / STEP)):
        time = tick * STEP
        on_their_way.append(temperature)
        readings.append(reading := round(on_their_way.popleft() + 0.5 * math.sin(1.7 * time)))
        error, slope = wanted(time) - reading, (reading - readings.popleft()) / window
        demand = gain * (error + integral / integral_time - derivative_time * slope)
        power = min(max(demand, 0.0), 1.0)
        if power == demand or not anti_windup:
            integral += error * STEP
        heat += (power - heat) * STEP / 25
        leak = 1.8 if 700 < time < 760 else 1.0
        temperature += (400 * heat - leak * (temperature - ROOM)) * STEP / 150
        total += abs(wanted(time) - temperature) * STEP
    return total / DURATION


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gain", type=float, required=True)
    parser.add_argument("--integral-time", type=float, required=True)
    parser.add_argument("--derivative-time", type=float, required=True)
    parser.add_argument("--window", type=int, required=True, help="seconds over which the slope is taken")
    parser.add_argument("--anti-windup", action="store_true")
    print(f"mean error: {mean_error(**vars(parser.parse_args())):.4f}")
