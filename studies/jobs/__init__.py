"""Work in the background: the queue, which lives in the database, its workers, rendering, and mending lost files."""
