"""How each landmark is detected in a frame, and what that says about the visibility."""
