"""The further views of an item under one condition, besides its stimulus. Each is stored as a stimulus whose condition
ends in the view's name, which no level can have."""

MARK = "@"
BARE = "@bare"  # without the explanation and the advice
ADVISING = "@say"  # with other advice than the item's first. A number from 1 follows
WHY_NOT = "@not"  # what happened, beside what another action would have led to. The action's index follows


def parted(condition: str) -> tuple[str, str]:
    """A stored condition as its cell's name and its view, if it has one."""
    cell, mark, view = condition.partition(MARK)
    return cell.removesuffix("+") or "all", mark + view
