"""An export to publish: other pseudonyms in another order, with nothing typed, no times, and coarse demographics."""
