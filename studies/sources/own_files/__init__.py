"""The source `table`: a researcher's own files. Its plan also serves any source that only names files."""
