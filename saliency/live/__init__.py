"""Games that people play move by move, with an agent's advice and its explanation at each state."""
