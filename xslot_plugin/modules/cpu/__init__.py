"""Quicker twins of the plain layers. `accelerate` swaps them in."""
