"""The loops over time, which is the first axis, each with its own gradient.

Automatic differentiation would keep and revisit every value of every step. Here the backward loop
only carries the error from state to state, and the rest is done for all steps at once.
"""

from collections.abc import Callable
from typing import Any

from keras import ops

from sedflow.training.task import Tensor

WithGradient = tuple[Tensor, Callable[..., Any]]


def _states(
    step: Callable[..., Tensor], like: Tensor, *given: Tensor, reverse: bool = False
) -> Any:
    """Each state in turn, from zeros of the shape of `like`, as `step(state, *given at t)`."""

    def both(state: Tensor, now: list[Tensor]) -> tuple[Tensor, Tensor]:
        state = step(state, *now)
        return state, state

    return ops.scan(both, ops.zeros_like(like), list(given), given[0].shape[0], reverse)[1]


def _earlier(values: Tensor) -> Tensor:
    return ops.concatenate([ops.zeros_like(values[:1]), values[:-1]])


def _later(values: Tensor) -> Tensor:
    return ops.concatenate([values[1:], ops.zeros_like(values[:1])])


@ops.custom_gradient
def relu_states(projected: Tensor, continues: Tensor, loop: Tensor) -> WithGradient:
    """Of shapes (time, rows, units), (time, rows, 1) and (units, units)."""

    def ahead(state: Tensor, given: Tensor, kept: Tensor) -> Tensor:
        return ops.relu(given + ops.matmul(state * kept, loop))

    states = _states(ahead, projected[0], projected, continues)

    def gradient(*upstream: Tensor) -> tuple[Tensor, ...]:
        transposed = ops.transpose(loop)

        def back(error: Tensor, own: Tensor, kept: Tensor, slope: Tensor) -> Tensor:
            return (own + ops.matmul(error * kept, transposed)) * slope

        given = upstream[-1], _later(continues), ops.sign(states)
        errors = _states(back, states[0], *given, reverse=True)
        of_loop = ops.einsum("tri,trj->ij", _earlier(states) * continues, errors)
        return errors, ops.zeros_like(continues), of_loop

    return states, gradient


def _gates(given: Tensor, own: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Update, reset and new, and what the reset gate multiplies."""
    (given_z, given_r, given_n), (own_z, own_r, own_n) = (ops.split(x, 3, -1) for x in (given, own))
    reset = ops.sigmoid(given_r + own_r)
    return ops.sigmoid(given_z + own_z), reset, ops.tanh(given_n + reset * own_n), own_n


@ops.custom_gradient
def gru_states(projected: Tensor, loop: Tensor, bias: Tensor) -> WithGradient:
    """Of shapes (time, ways, rows, 3 units), (ways, units, 3 units) and (ways, 1, 3 units)."""
    time, ways, _, _ = projected.shape
    units = loop.shape[1]

    def ahead(state: Tensor, given: Tensor) -> Tensor:
        update, _, new, _ = _gates(given, ops.matmul(state, loop) + bias)
        return new + update * (state - new)

    states = _states(ahead, projected[0, :, :, :units], projected)

    def gradient(*upstream: Tensor) -> tuple[Tensor, ...]:
        before = _earlier(states)
        update, reset, new, own_n = _gates(
            projected, ops.einsum("twri,wij->twrj", before, loop) + bias
        )
        # How a state changes with each gate's input.
        by_new = (1 - update) * (1 - new * new)
        by_update = (before - new) * update * (1 - update)
        by_reset = by_new * own_n * reset * (1 - reset)
        by_own = ops.stack([by_update, by_reset, by_new * reset], axis=3)
        # TensorFlow would merge two additions into one whose order, on several threads, varies
        # from run to run. It leaves a subtraction alone.
        negated = -ops.transpose(loop, (0, 2, 1))

        def back(error: Tensor, own: Tensor, kept: Tensor, slopes: Tensor) -> Tensor:
            at_gates = ops.reshape(ops.expand_dims(error, 2) * slopes, (ways, -1, 3 * units))
            return own + error * kept - ops.matmul(at_gates, negated)

        given = upstream[-1], _later(update), _later(by_own)
        errors = _states(back, states[0], *given, reverse=True)
        of_own = ops.reshape(ops.expand_dims(errors, 3) * by_own, (time, ways, -1, 3 * units))
        of_projected = ops.concatenate([of_own[..., : 2 * units], errors * by_new], axis=-1)
        of_loop = ops.einsum("twri,twrj->wij", before, of_own)
        return of_projected, of_loop, ops.sum(of_own, axis=(0, 2))[:, None]

    return states, gradient
