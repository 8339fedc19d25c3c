"""When items and variants count as random. Readable without NumPy."""

MIN_ITEMS = 6
MIN_MODELLED_VARIANTS = 6  # a mixed model too often finds no variance among fewer
MAX_UNSHARED = 0.25  # past this share of items that one person alone answered, items and people cannot be told apart
