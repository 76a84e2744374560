"""The default method: neural networks and boosted trees."""
