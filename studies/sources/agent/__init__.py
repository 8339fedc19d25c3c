"""The source `agent`: games that our agents play."""
