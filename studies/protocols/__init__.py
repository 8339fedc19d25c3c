"""Protocols, which are frozen study files: who sees what under one, and the history of which is in force."""
