"""A one-layer LSTM regression, fitted in numpy and laid out as ONNX's LSTM operator expects."""

from typing import NamedTuple

import numpy as np

from exporter.methods.papers.stages import Array, Wiring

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
        hidden = memory = np.zeros((len(sequences), units), self.gates.dtype)
        by_gate = self.gates.reshape(-1, 4, units).swapaxes(0, 1)
        trace = []
        for step in sequences.swapaxes(0, 1):
            seen = np.hstack((step, hidden, ones))
            opened = seen @ by_gate
            opened[:3] *= 0.5  # the sigmoid by way of tanh, which cannot overflow
            np.tanh(opened, out=opened)
            opened[:3] = 0.5 * opened[:3] + 0.5
            before, memory = memory, opened[2] * memory + opened[0] * opened[3]
            squashed = np.tanh(memory)
            hidden = opened[1] * squashed
            trace.append((seen, opened, before, squashed))
        return np.hstack((hidden, ones)), trace

    def predict(self, sequences: Array) -> Array:
        batches = np.array_split(sequences, len(sequences) // _BATCH + 1)
        return np.vstack([self._unroll(batch)[0] @ self.readout for batch in batches])

    def gradient(self, sequences: Array, targets: Array, weights: Array) -> "Lstm":
        """Of half the weighted sum of squared errors, by backpropagation through time."""
        last, trace = self._unroll(sequences)
        error = weights * (last @ self.readout - targets)
        by_hidden, by_memory = error @ self.readout[:-1].T, 0
        by_gates, recurrent = np.zeros_like(self.gates), self.gates[-self.units - 1 : -1].T
        for seen, (entry, exit, forget, candidate), before, squashed in reversed(trace):
            by_memory = by_memory + by_hidden * exit * (1 - squashed**2)
            by_sums = np.hstack(
                (
                    by_memory * candidate * entry * (1 - entry),
                    by_hidden * squashed * exit * (1 - exit),
                    by_memory * before * forget * (1 - forget),
                    by_memory * entry * (1 - candidate**2),
                )
            )
            by_gates += seen.T @ by_sums
            by_hidden, by_memory = by_sums @ recurrent, by_memory * forget
        return Lstm(by_gates, last.T @ error)

    def wire(self, graph: Wiring, sequences: str) -> str:
        from_inputs, from_hidden, bias = np.split(self.gates.T[None], [-self.units - 1, -1], axis=2)
        biases = np.hstack((bias[..., 0], np.zeros_like(bias[..., 0])))
        steps = graph("Transpose", sequences, perm=[1, 0, 2])
        _, last = graph.several(2, "LSTM", steps, from_inputs, from_hidden, biases, hidden_size=self.units)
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
    batches = [
        batch
        for _ in range(epochs)
        for batch in np.array_split(rng.permutation(len(targets)), -(-len(targets) // _BATCH))
    ]
    moments = [(np.zeros_like(layer), np.zeros_like(layer)) for layer in network]
    rates = np.geomspace(_FIRST_RATE, _LAST_RATE, len(batches)).tolist()
    for step, (batch, rate) in enumerate(zip(batches, rates, strict=True), 1):
        gradient = network.gradient(sequences[batch], targets[batch], weights[batch])
        for layer, slope, (mean, square) in zip(network, gradient, moments, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.001 * (slope * slope - square)
            layer -= rate * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step) * mean / (np.sqrt(square) + 1e-6)
    return network
