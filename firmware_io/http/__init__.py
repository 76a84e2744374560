"""HTTP to a network camera, with its login."""
