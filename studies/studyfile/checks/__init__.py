"""What can be wrong or unwise in a study file, beyond its schema. `loading` runs them in order."""
