"""The families that we know. Importing this loads none of their packages."""

from agents.environments.gymnasium.builtin import Box2D, ClassicControl, Lander, ToyText
from agents.environments.gymnasium.family import Family
from agents.environments.gymnasium.highway import Highway
from agents.environments.gymnasium.minigrid import MiniGrid

FAMILIES = (ClassicControl(), ToyText(), Lander(), Box2D(), MiniGrid(), Highway(), Family())  # the first that fits
