"""Finds stored files that are missing or damaged, and makes them again under the same names."""
