"""A study's data as a Psych-DS folder, written in bounded memory."""

from studies.outputs.export.folder import export

__all__ = ["export"]
