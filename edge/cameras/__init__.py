"""The camera's child process, its supervisor, and setting a camera up."""
