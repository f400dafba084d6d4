"""For the pairs: mixtures of many moves while that is cheaper, then pair by pair."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator

import numpy as np

from basinwise.landscape.analysis.effects import Survey
from basinwise.landscape.analysis.evidence import Moves
from basinwise.landscape.analysis.interactions import Pair, PairSurvey, mixed_pairs
from basinwise.landscape.analysis.lines import Line
from basinwise.landscape.analysis.pair_table import FAR, PairTable
from basinwise.landscape.analysis.surrogate import MOST_COLUMNS, Surrogate
from basinwise.landscape.probes.effects import in_turns, with_centre
from basinwise.landscape.probes.prober import Prober

FEW_CORNERS = 60  # no more than screening would take
FIRST_MIXTURES = 30  # so many show all but one pair in 5,000 together
MOST_RANKED = 1000  # parameters whose pairs are put in order


def probe_pairs(prober: Prober, survey: Survey, surrogate: Surrogate) -> None:
    evidence, threshold = prober.evidence, survey.threshold
    lines = sorted(survey.measured.values(), key=lambda line: -np.nan_to_num(line.size))
    levels = {line.parameter.index: places for line in lines[:MOST_RANKED] if (places := _levels(line))}
    main = {i: places[:1] if evidence.parameters[i].ordered else places for i, places in levels.items()}
    tables = [mixed_pairs(evidence), surrogate.pairs if surrogate.exact else None]
    counts = np.array([len(places) for places in main.values()])
    corners = (counts.sum() ** 2 - (counts**2).sum()) // 2
    if corners > FEW_CORNERS and counts.sum() <= MOST_COLUMNS:
        with prober.at_most(min(0.8 * prober.left, corners * (3 if evidence.noisy else 0.5))):
            tables[0] = _screen(prober, main, threshold, tables)

    # What a sparse model finds is measured before anything else; a dense one that is exact chose nothing.
    dense = surrogate.exact and surrogate.fit is not None and surrogate.fit.dense
    hints = PairSurvey(evidence, threshold, [*tables, surrogate.pairs])
    known = PairSurvey(evidence, threshold, tables)
    pairs = [
        pair for pair in _ranked(list(levels), hints) if not _is_settled(known.table, pair, threshold, dense)
    ]
    prober.visit(corner for pair in pairs for corner in itertools.islice(_corners(pair, levels, hints), 1))
    for wanted in (main, levels):
        known = PairSurvey(evidence, threshold, tables)
        pairs = [
            pair
            for pair in pairs
            if not (found := known.measured.get(pair)) or found.verdict(threshold) != "matters"
        ]
        prober.visit(in_turns(_corners(pair, wanted, hints) for pair in pairs[: prober.left]))
        if evidence.noisy:
            break
    while evidence.noisy and prober.repeat(with_centre(evidence, _repeats(prober, threshold, tables))):
        pass


def _levels(line: Line) -> list[float]:
    """The places to combine: all options; or the far place with the largest change, and then one inside."""
    parameter, distances = line.parameter, np.abs(line.places - line.parameter.home)
    usable = line.measured & line.finite & (distances > 0)
    if parameter.ordered and (far := usable & (distances >= FAR * np.ptp(line.places))).any():
        usable = far
    order = np.lexsort((-distances, -np.where(np.abs(line.change) > line.margin, np.abs(line.change), 0)))
    places = line.places[order[usable[order]]].tolist()
    if not parameter.ordered:
        return places
    return places[:1] + sorted(places[1:], key=lambda place: place in parameter.ends)[:1]


def _screen(
    prober: Prober, levels: dict[int, list[float]], threshold: float, tables: list[PairTable | None]
) -> PairTable | None:
    """Random mixtures, until a sparse model of them settles all but a few pairs."""
    evidence, rng, table = prober.evidence, prober.rng, tables[0]
    share, made, among = 0.5, 0, np.ix_(list(levels), list(levels))
    while prober.left and share * len(levels) >= 3:
        survey = PairSurvey(evidence, threshold, [table, *tables[1:]])
        unsettled = np.triu(~survey.settled(survey.table)[among], 1).sum() if survey.table else math.inf
        if unsettled <= FIRST_MIXTURES // 2:
            break
        count = max(FIRST_MIXTURES, made // 3)
        wishes = [
            {
                index: places[rng.integers(len(places))]
                for index, places in levels.items()
                if rng.random() < share
            }
            for _ in range(count)
        ]
        made += prober.visit(wishes)
        rows = [row for moves in wishes if (row := evidence.row_of(moves)) is not None]
        if np.isfinite(evidence.changes[rows]).sum() < count / 2:  # most are forbidden, or fail
            share /= 2
        table = mixed_pairs(evidence)
    return table


def _ranked(indices: list[int], hints: PairSurvey) -> list[Pair]:
    """Those that a model hints at; then those of the parameters with the largest effects."""
    pairs = [(min(i, j), max(i, j)) for at, i in enumerate(indices) for j in indices[:at]]
    if not (table := hints.table):
        return pairs
    strength = np.where(np.abs(table.size) > table.margin / 2, np.abs(table.size), 0)
    return sorted(pairs, key=lambda pair: (not table.certain[pair], -strength[pair]))


def _is_settled(table: PairTable | None, pair: Pair, threshold: float, dense: bool) -> bool:
    return table is not None and (table.high[pair] <= threshold or (dense and table.certain[pair]))


def _corners(pair: Pair, levels: dict[int, list[float]], hints: PairSurvey) -> Iterator[Moves]:
    """Every option with every option; of two ordered parameters, first with first and last with last."""
    one, other = (levels[index] for index in pair)
    if hints.table and hints.table.certain[pair]:
        hinted = float(hints.table.place[pair]), float(hints.table.place[pair[::-1]])
        if hinted[0] in one and hinted[1] in other:
            yield dict(zip(pair, hinted, strict=True))
    ordered = all(hints.evidence.parameters[index].ordered for index in pair)
    for corner in [(one[0], other[0]), (one[-1], other[-1])] if ordered else itertools.product(one, other):
        yield dict(zip(pair, corner, strict=True))


def _repeats(prober: Prober, threshold: float, tables: list[PairTable | None]) -> list[Moves]:
    """Half as many again of the corners without a verdict, the likeliest first, and of their sides."""
    evidence, survey = prober.evidence, PairSurvey(prober.evidence, threshold, tables)
    undecided = [
        (pair, found)
        for pair in survey.measured
        if (found := survey.finding(pair))
        and found.verdict(threshold) == "unknown"
        and found.margin > threshold / 4
    ]
    undecided.sort(key=lambda item: -abs(item[1].size) / item[1].margin)
    promising = [item for item in undecided if abs(item[1].size) > item[1].margin] or undecided
    wishes: dict[int, list[Moves]] = {}
    for pair, found in promising:
        corner = dict(zip(pair, survey.measured[pair].places if found else (), strict=True))
        sides = [corner, *({index: place} for index, place in corner.items())]
        rows = [evidence.row_of(moves) or 0 for moves in sides]
        due = math.ceil(1.5 * evidence.table.counts[rows].min())
        for moves, row in zip(sides, rows, strict=True):
            wishes.setdefault(row, [moves] * max(0, due - evidence.table.counts[row]))
    return [moves for repeats in wishes.values() for moves in repeats]
