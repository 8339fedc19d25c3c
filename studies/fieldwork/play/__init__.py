"""Games that participants play. The database holds every move, and child processes show what the moves lead to."""
