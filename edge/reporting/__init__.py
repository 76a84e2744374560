"""Reports on a past period, from the record of what was issued."""
