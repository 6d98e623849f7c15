"""Marks that resampling leaves on rows of numbers. A matrix here has a row for each row of one class."""

from collections.abc import Iterator

import numpy as np

from imbgate.core.arrays import Bools, Floats, Ints

_MOST_DECIMALS = 9
_CENTS = 2  # decimals that any real amount may have
_USUAL = 0.98  # the share of a column's values that set its grid
_FEWEST_FOR_GRID = 20
_NEIGHBOURS = 30
_BLOCK_CELLS = 2**22


def off_grid(rows: Floats, others: Floats) -> Bools:
    """Rows with a value of their own that has more decimals, and more digits, than the others have."""
    marked = np.zeros(len(rows), dtype=bool)
    all_decimals = _decimals(others)
    for column in np.flatnonzero(np.quantile(all_decimals, _USUAL, axis=0) < _MOST_DECIMALS):
        # A column that is nearly always 0 shows nothing of how finely it is measured.
        telling = np.nan_to_num(others[:, column]) != 0
        if telling.sum() < _FEWEST_FOR_GRID:
            continue
        values, theirs = rows[:, column], all_decimals[telling, column]
        decimals = _decimals(values)
        is_finer = decimals > max(np.quantile(theirs, _USUAL, method="higher"), _CENTS)
        if not is_finer.any():
            continue
        their_digits = theirs + _magnitude(others[telling, column])
        is_finer &= decimals + _magnitude(values) > np.quantile(their_digits, _USUAL, method="higher")
        # A mean that was put in for blanks is off the grid too, but many rows share it.
        _, value_of, sizes = np.unique(values, return_inverse=True, return_counts=True)
        marked |= is_finer & (sizes[value_of] == 1)
    return marked


def _decimals(values: Floats) -> Ints:
    """0.1 + 0.2 has one."""
    values = np.nan_to_num(values).clip(-1e15, 1e15)
    tolerance = 1e-13 * np.abs(values)
    return np.asarray(
        sum(np.abs(values - values.round(places)) > tolerance for places in range(_MOST_DECIMALS))
    )


def _magnitude(values: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.asarray(np.floor(np.log10(np.abs(values))))


def between_others(points: Floats, asked: Ints) -> Bools:
    """Which of these points lie on a line between two of their neighbours, as SMOTE's and ADASYN's do."""
    columns, neighbours = points.shape[1], min(_NEIGHBOURS, len(points) - 1)
    # In fewer dimensions more points line up by chance, so the line must be straighter.
    bend = min(1e-4 ** (1 / (columns - 1)), 0.04)
    found, directions = [], []
    for block, distances in _squared_distances(points, asked):
        nearest = np.argpartition(distances, neighbours - 1, axis=1)[:, :neighbours]
        steps = points[nearest] - points[block, None]
        steps /= np.linalg.norm(steps, axis=2, keepdims=True).clip(1e-300)
        most_opposed = (steps @ steps.transpose(0, 2, 1)).min(axis=2)
        found.append(most_opposed.min(axis=1) < -np.cos(bend))
        directions.append(steps[np.arange(len(block)), most_opposed.argmin(axis=1)])
    is_between, direction = np.concatenate(found), np.concatenate(directions)
    # Rounded values, and columns that follow from each other, line up too, but all in a few directions.
    examples = direction[is_between][:200]
    parallel = (np.abs(direction @ examples.T) > np.cos(bend)).sum(axis=1)
    return np.asarray(is_between & (parallel <= max(3, len(examples) / 10)))


def nearness(points: Floats, folds: Ints, asked: Ints) -> Floats:
    """How far each is from the nearest point of another fold, as a share of its neighbourhood's radius.

    A class that is merely compact has small neighbourhoods too, so only a near copy gives a small share.
    """
    shares = []
    for block, distances in _squared_distances(points, asked):
        radius = _radius(distances)
        distances[folds[block, None] == folds] = np.inf
        shares.append(np.sqrt(distances.min(axis=1) / radius))
    return np.concatenate(shares)


def repeats_earlier(points: Floats, share: float) -> Bools:
    """All but the first of each family of near copies."""
    everyone, found = np.arange(len(points)), []
    for block, distances in _squared_distances(points, everyone):
        is_near = distances < share**2 * _radius(distances)[:, None]
        found.append((is_near & (everyone < block[:, None])).any(axis=1))
    return np.concatenate(found)


def _radius(squared_distances: Floats) -> Floats:
    """Squared, of a neighbourhood that is larger than any family of copies."""
    points = squared_distances.shape[1]
    spread = squared_distances[:, :: points // 2000 + 1]
    rank = min(max(20, spread.shape[1] // 20), spread.shape[1] - 2)
    return np.partition(spread, rank, axis=1)[:, rank].clip(1e-300)


def _squared_distances(points: Floats, asked: Ints) -> Iterator[tuple[Ints, Floats]]:
    """From each block of the asked points to all the others."""
    squares = np.einsum("ij,ij->i", points, points)
    for block in np.array_split(asked, min(len(asked) * len(points) // _BLOCK_CELLS + 1, len(asked))):
        distances = -2 * points[block] @ points.T
        distances += squares
        distances += squares[block, None]
        distances[np.arange(len(block)), block] = np.inf
        yield block, distances.clip(0, out=distances)
