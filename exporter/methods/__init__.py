"""The forecasting methods, and what they have in common."""
