"""The source `puzzles`: chess puzzles."""
