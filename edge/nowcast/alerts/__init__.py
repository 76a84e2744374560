"""From probabilities and measurements to alert levels, with their reasons."""
