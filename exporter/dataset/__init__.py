"""From tables to cases: pairing with outcomes, folds and fog events."""
