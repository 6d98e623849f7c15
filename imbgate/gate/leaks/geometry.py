"""Marks that resampling leaves on rows of numbers. A matrix here has a row for each row of one class."""

from collections.abc import Iterator

import numpy as np

from imbgate.core.arrays import Bools, Floats, Ints

_MOST_DECIMALS = 9
_CENTS = 2  # decimals that any real amount may have
_USUAL = 0.98  # the share of a column's values that set its grid
_FEWEST_FOR_GRID = 20
_NEIGHBOURS = 30
_SIX_DIGITS, _TEN_DIGITS = 1e-5, 1e-9
_PARALLEL = 0.999  # a cosine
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


def rounding_of(others: Floats) -> Floats:
    """The step that each column is rounded to. Unless it shows many more, it may have only six digits."""
    decimals = _decimals(others)
    has_many_digits = (decimals + _magnitude(others) >= _MOST_DECIMALS) & (
        others.clip(-1e38, 1e38).astype(np.float32) != others
    )
    relative = np.where(has_many_digits.mean(axis=0) > 0.25, _TEN_DIGITS, _SIX_DIGITS)
    step = 10.0 ** -np.quantile(decimals, _USUAL, axis=0, method="higher")
    return np.asarray(np.maximum(step, relative * np.quantile(np.abs(others), _USUAL, axis=0)))


def between_others(points: Floats, rounding: Floats, asked: Ints) -> Bools:
    """Which of these are within rounding of a line between two neighbours, as SMOTE's and ADASYN's are."""
    neighbours = min(_NEIGHBOURS, len(points) - 1)
    found, directions = [], []
    for block, distances in _squared_distances(points, asked):
        nearest = np.argpartition(distances, neighbours - 1, axis=1)[:, :neighbours]
        rows, lines = _lines_through((points[nearest] - points[block, None]) / rounding)
        found.append(block[rows])
        directions.append(lines * rounding)
    on_line, direction = np.concatenate(found), np.concatenate(directions)
    # Columns that follow from each other line up too, but all in a few directions, at any scale.
    is_parallel = _parallels(direction) & _parallels(direction / points[:1000].std(axis=0).clip(1e-100))
    return np.isin(asked, on_line[is_parallel.sum(axis=1) <= max(3, is_parallel.shape[1] / 5)])


def _parallels(directions: Floats) -> Bools:
    """Which of the first 200 each is parallel to."""
    units = directions / np.linalg.norm(directions, axis=1, keepdims=True).clip(1e-300)
    return np.asarray(np.abs(units @ units[:200].T) > _PARALLEL)


def _lines_through(steps: Floats) -> tuple[Ints, Floats]:
    """The points that are on a line, and their lines. `steps` go to the neighbours, in units of rounding."""
    # Few pairs lie on opposite sides in every column, so only those are measured.
    sides = np.concatenate([steps > 0.5, steps < -0.5], axis=2).astype(np.float32)
    first, second = np.triu_indices(steps.shape[1], 1)
    row, pair = np.nonzero((sides @ sides.transpose(0, 2, 1))[:, first, second] == 0)
    start, end = steps[row, first[pair]], steps[row, second[pair]]
    line = end - start
    along = -(start * line).sum(axis=1) / (line**2).sum(axis=1).clip(1e-300)
    is_on_line = (np.abs(start + along[:, None] * line) <= 1).all(axis=1)
    # Unless it is long in two columns, a line leaves no room to be off it.
    is_on_line &= ((np.abs(start) > 1.5) & (np.abs(end) > 1.5)).sum(axis=1) >= 2
    rows, first_lines = np.unique(row[is_on_line], return_index=True)
    return rows, line[is_on_line][first_lines]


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
    for block in np.array_split(
        asked, min(len(asked) * max(len(points), 2000) // _BLOCK_CELLS + 1, len(asked))
    ):
        distances = -2 * points[block] @ points.T
        distances += squares
        distances += squares[block, None]
        distances[np.arange(len(block)), block] = np.inf
        yield block, distances.clip(0, out=distances)
