"""The jobs that the console starts, apart from rendering. Only workers import them."""
