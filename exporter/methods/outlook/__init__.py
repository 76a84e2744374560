"""Building the outlook's library of past cases."""
