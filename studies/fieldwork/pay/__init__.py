"""Paying people: what they have earned, the lists for a recruiter, and the study's listing at Prolific."""
