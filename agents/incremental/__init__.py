"""Passes through a known network that work out only the positions whose input has changed since the last call."""
