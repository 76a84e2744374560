"""The box corrects a bundle's forecasts from what has followed them at its own site."""
