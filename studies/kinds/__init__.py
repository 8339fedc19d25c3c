"""What tasks, questions, sources and recruiters share: their registry, their keys, and exported columns."""
