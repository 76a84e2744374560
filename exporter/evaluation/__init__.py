"""Hindcasts, and their scores."""

# The keys that users' scripts read in the JSON reports, where they differ from the names in the code.
JSON_NAMES = {
    "targets": "cells",
    "ranked_targets": "ranked_cells",
    "optimism_bias": "flattery",
    "modelled_targets": "modelled_cells",
    "time_in_force_share": "standing_share",
}
