"""Cameras and heads that speak their real protocols. They share no code with the drivers."""
