"""Games that were played elsewhere, one .npz each. docs/guides/material/recordings.md describes the files."""
