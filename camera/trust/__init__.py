"""The check of the survey: landmarks whose state the visibility sensor contradicts."""
