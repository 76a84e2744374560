"""The Adam optimiser (Kingma and Ba 2015) with decoupled weight decay (Loshchilov and Hutter 2019)."""

from collections.abc import Sequence

import numpy as np

from edge.nowcast.features.resolution import Floats32

_BETA_1 = 0.9


class Adam:
    """Updates the parameters in place. Weight decay applies to matrices, and not to biases."""

    def __init__(
        self,
        parameters: Sequence[Floats32],
        beta_2: float = 0.999,
        epsilon: float = 1e-6,
        weight_decay: float = 0,
        rate_factors: Sequence[Floats32 | float] = (),  # on the learning rate, one for each parameter
    ) -> None:
        self._state = [
            (values, factor, np.zeros_like(values), np.zeros_like(values))
            for values, factor in zip(parameters, rate_factors or [1] * len(parameters), strict=True)
        ]
        self._beta_2, self._epsilon, self._weight_decay = beta_2, epsilon, weight_decay
        self._steps = 0

    def step(self, gradients: Sequence[Floats32], learning_rate: float) -> None:
        self._steps += 1
        step_size = learning_rate / (1 - _BETA_1**self._steps)
        square_correction = 1 - self._beta_2**self._steps
        for (values, factor, mean, square), gradient in zip(self._state, gradients, strict=True):
            mean += (1 - _BETA_1) * (gradient - mean)
            square += (1 - self._beta_2) * (gradient * gradient - square)
            if values.ndim == 2:
                values *= 1 - learning_rate * self._weight_decay
            values -= step_size * factor * mean / (np.sqrt(square / square_correction) + self._epsilon)
