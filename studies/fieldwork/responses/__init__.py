"""What a participant's browser sends: how it is checked, scored and flagged. Knows nothing of the database."""
