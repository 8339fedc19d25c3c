"""Brings what an earlier release stored into today's shape, once: in a migration, or as a pack is read. No other code
asks which release made a thing."""
