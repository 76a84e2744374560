"""A one-layer LSTM regression, fitted in numpy and laid out as ONNX's LSTM operator expects."""

from typing import NamedTuple

import numpy as np

from edge.nowcast.model.batches import batches, in_batches
from exporter.methods.adam import Adam
from exporter.methods.compiling import Array, GraphBuilder

_BATCH = 128
_FIRST_RATE, _LAST_RATE = 0.01, 0.001


class Lstm(NamedTuple):
    gates: Array  # [input + unit + 1, 4 × unit]: the input, output and forget gates, and the candidate
    readout: Array  # [unit + 1, target]

    @property
    def units(self) -> int:
        return len(self.readout) - 1

    def _unroll(self, sequences: Array) -> tuple[Array, list[tuple[Array, Array, Array, Array]]]:
        """From [row, step, input], oldest first: the last hidden state, and what the gradient needs."""
        units, ones = self.units, np.ones((len(sequences), 1), self.gates.dtype)
        hidden = cell = np.zeros((len(sequences), units), self.gates.dtype)
        by_gate = self.gates.reshape(-1, 4, units).swapaxes(0, 1)
        trace = []
        for step in sequences.swapaxes(0, 1):
            inputs = np.hstack((step, hidden, ones))
            activations = inputs @ by_gate
            activations[:3] *= 0.5  # the sigmoid by way of tanh, which cannot overflow
            np.tanh(activations, out=activations)
            activations[:3] = 0.5 * activations[:3] + 0.5
            previous_cell, cell = cell, activations[2] * cell + activations[0] * activations[3]
            tanh_cell = np.tanh(cell)
            hidden = activations[1] * tanh_cell
            trace.append((inputs, activations, previous_cell, tanh_cell))
        return np.hstack((hidden, ones)), trace

    def predict(self, sequences: Array) -> Array:
        return in_batches(lambda batch: self._unroll(batch)[0] @ self.readout, sequences, _BATCH)

    def gradient(self, sequences: Array, targets: Array, weights: Array) -> "Lstm":
        """Of half the weighted sum of squared errors, by backpropagation through time."""
        last, trace = self._unroll(sequences)
        error = weights * (last @ self.readout - targets)
        by_hidden, by_cell = error @ self.readout[:-1].T, 0
        by_gates, recurrent = np.zeros_like(self.gates), self.gates[-self.units - 1 : -1].T
        for inputs, (input_gate, output_gate, forget_gate, candidate), previous_cell, tanh_cell in reversed(
            trace
        ):
            by_cell = by_cell + by_hidden * output_gate * (1 - tanh_cell**2)
            by_sums = np.hstack(
                (
                    by_cell * candidate * input_gate * (1 - input_gate),
                    by_hidden * tanh_cell * output_gate * (1 - output_gate),
                    by_cell * previous_cell * forget_gate * (1 - forget_gate),
                    by_cell * input_gate * (1 - candidate**2),
                )
            )
            by_gates += inputs.T @ by_sums
            by_hidden, by_cell = by_sums @ recurrent, by_cell * forget_gate
        return Lstm(by_gates, last.T @ error)

    def to_onnx(self, graph: GraphBuilder, sequences: str) -> str:
        from_inputs, from_hidden, bias = np.split(self.gates.T[None], [-self.units - 1, -1], axis=2)
        biases = np.hstack((bias[..., 0], np.zeros_like(bias[..., 0])))
        steps = graph("Transpose", sequences, perm=[1, 0, 2])
        _, last = graph.node(2, "LSTM", steps, from_inputs, from_hidden, biases, hidden_size=self.units)
        return graph.affine(graph("Squeeze", last, np.array([0])), self.readout[:-1], self.readout[-1])


def new_lstm(inputs: int, units: int, targets: int, rng: np.random.Generator) -> Lstm:
    gates = rng.uniform(-1, 1, (inputs + units + 1, 4 * units)) / np.sqrt(inputs + units)
    gates[-1] = np.repeat([0, 0, 1, 0], units)  # it starts by remembering
    return Lstm(
        gates.astype(np.float32), rng.normal(0, 0.1 / units**0.5, (units + 1, targets)).astype(np.float32)
    )


def fit_lstm(
    sequences: Array, targets: Array, weights: Array, units: int, epochs: int, rng: np.random.Generator
) -> Lstm:
    """Adam on the mean squared error, at a rate that decays exponentially. Unknown targets are NaN."""
    network = new_lstm(sequences.shape[2], units, targets.shape[1], rng)
    weights = (weights[:, None] * ~np.isnan(targets)).astype(np.float32)
    targets = np.nan_to_num(targets).astype(np.float32)
    network.readout[-1] = (weights * targets).sum(0) / np.maximum(weights.sum(0), 1e-6)
    shuffled = [batch for _ in range(epochs) for batch in batches(rng.permutation(len(targets)), _BATCH)]
    optimiser = Adam(network)
    for batch, rate in zip(
        shuffled, np.geomspace(_FIRST_RATE, _LAST_RATE, len(shuffled)).tolist(), strict=True
    ):
        optimiser.step(network.gradient(sequences[batch], targets[batch], weights[batch]), rate)
    return network
