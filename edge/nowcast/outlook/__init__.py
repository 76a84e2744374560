"""The 12-hour outlook from the most similar past cases (analogs)."""
