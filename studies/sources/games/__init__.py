"""What the sources `agent` and `recordings` share: clips of games, and their explanations."""
