"""Our methods, one file each. They register themselves as a plugin's do.

The web process reads these files too, so each imports torch only inside its functions.
"""

from importlib import import_module

import_module("saliency.registry")  # It imports the methods in their order, whichever is asked for first.
