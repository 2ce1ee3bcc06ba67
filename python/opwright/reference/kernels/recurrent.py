"""Recurrent layers, with their default activations."""

from collections.abc import Callable

import numpy as np

from opwright.reference.kernel import Array, arithmetic

# Takes the input's share of the gates, the recurrent weights and bias, and the states.
_Step = Callable[[Array, Array, Array, list[Array]], list[Array]]


def _sigmoid(x: Array) -> Array:
    return np.asarray(np.exp(-np.logaddexp(0, -x)))


def _refuse(**options: object) -> None:
    if used := [name for name, value in options.items() if value]:
        raise ValueError(f"cannot run a recurrent layer with {', '.join(used)}")


def _layer(
    step: _Step,
    x: Array,
    w: Array,
    r: Array,
    b: Array | None,
    initial: list[Array | None],
    direction: str,
) -> list[Array]:
    """The hidden state at every time, and then the last states."""
    ways, rows, hidden = r.shape
    biases = np.zeros((ways, 2, rows), x.dtype) if b is None else b.reshape(ways, 2, rows)
    y = np.zeros((len(x), ways, x.shape[1], hidden), x.dtype)
    last = np.stack([np.zeros(y.shape[1:], x.dtype) if it is None else it for it in initial])
    for way in range(ways):
        shares = x @ w[way].T + biases[way, 0]
        for time in range(len(x))[:: -1 if way or direction == "reverse" else 1]:
            last[:, way] = step(shares[time], r[way], biases[way, 1], list(last[:, way]))
            y[time, way] = last[0, way]
    return [y, *last]


@arithmetic("CommonLSTM")
def long_short_term_memory(
    x: Array,
    w: Array,
    r: Array,
    b: Array | None,
    sequence_lens: Array | None,
    initial_h: Array | None,
    initial_c: Array | None,
    p: Array | None,
    *,
    activations: list[str],
    clip: float,
    direction: str,
    input_forget: int,
) -> list[Array]:
    """The gates stand in the order input, output, forget, cell."""
    _refuse(sequence_lens=sequence_lens is not None, p=p is not None)
    _refuse(activations=activations, clip=clip > 0, input_forget=input_forget)

    def step(share: Array, weights: Array, bias: Array, state: list[Array]) -> list[Array]:
        admit, emit, retain, new = np.split(share + state[0] @ weights.T + bias, 4, -1)
        cell = _sigmoid(retain) * state[1] + _sigmoid(admit) * np.tanh(new)
        return [_sigmoid(emit) * np.tanh(cell), cell]

    return _layer(step, x, w, r, b, [initial_h, initial_c], direction)


@arithmetic("CommonGRU")
def gated_recurrent_unit(
    x: Array,
    w: Array,
    r: Array,
    b: Array | None,
    sequence_lens: Array | None,
    initial_h: Array | None,
    *,
    activations: list[str],
    clip: float,
    direction: str,
    linear_before_reset: int,
) -> list[Array]:
    """The gates stand in the order update, reset, new."""
    _refuse(sequence_lens=sequence_lens is not None, activations=activations, clip=clip > 0)

    def step(share: Array, weights: Array, bias: Array, state: list[Array]) -> list[Array]:
        [h] = state
        own, recurred = np.split(share, 3, -1), np.split(h @ weights.T + bias, 3, -1)
        update, reset = _sigmoid(own[0] + recurred[0]), _sigmoid(own[1] + recurred[1])
        if linear_before_reset:
            kept = reset * recurred[2]
        else:
            kept = np.split((reset * h) @ weights.T + bias, 3, -1)[2]
        return [(1 - update) * np.tanh(own[2] + kept) + update * h]

    return _layer(step, x, w, r, b, [initial_h], direction)
