"""Operations on a row of active and inactive frames."""

import numpy as np


def runs(active: np.ndarray, cuts: np.ndarray | None = None) -> np.ndarray:
    """The (start, stop) of each stretch of active frames. A new one starts at each cut."""
    joined = active[1:] & active[:-1]
    if cuts is not None:
        joined &= ~cuts[1:]
    starts, ends = active.copy(), active.copy()
    starts[1:] &= ~joined
    ends[:-1] &= ~joined
    return np.stack([np.flatnonzero(starts), np.flatnonzero(ends) + 1], axis=1)


def count_around(active: np.ndarray, side: int) -> np.ndarray:
    """How many frames within `side` of each are active, with the ends mirrored."""
    totals = np.cumsum(np.pad(active, (side + 1, side), "symmetric"), dtype=np.int32)
    return totals[2 * side + 1 :] - totals[: len(active)]


def majority(active: np.ndarray, frames: int) -> np.ndarray:
    """The median filter of booleans. An even length counts as the next odd one."""
    side = frames // 2
    return count_around(active, side) > side if side else active


def hysteresis(curve: np.ndarray, start_above: float, stop_below: float) -> np.ndarray:
    """Stretches from a frame above one threshold until the curve falls below the other."""
    stretches = runs(curve >= stop_below)
    triggers = np.append(np.flatnonzero(curve > start_above), len(curve))
    stretches[:, 0] = triggers[np.searchsorted(triggers, stretches[:, 0])]
    return stretches[stretches[:, 0] < stretches[:, 1]]
