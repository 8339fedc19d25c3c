"""Placebos: the values of a real map or of real bars, in places that tell nothing."""
