"""Stored files, the hashes by which a damaged one is noticed, and upgrades of what earlier releases stored."""
