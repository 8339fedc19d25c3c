"""A study pack: a protocol with its pages, agents and stimuli in one ZIP archive, and nothing about any participant."""

from studies.outputs.packs.reading import unpack
from studies.outputs.packs.writing import pack

__all__ = ["pack", "unpack"]
