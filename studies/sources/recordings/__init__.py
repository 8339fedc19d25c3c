"""The source `recordings`: games that were played elsewhere."""
