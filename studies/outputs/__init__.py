"""What leaves the site as files: exports, what a paper needs, and packs."""
