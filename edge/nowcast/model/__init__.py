"""From features to probabilities: the gate, the graphs, the Markov chain and the calibration."""
