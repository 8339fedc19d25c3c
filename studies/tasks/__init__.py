"""Tasks: what a participant is asked on a trial. docs/extending/tasks.md shows how to add one."""

from studies.tasks import (  # noqa: F401
    compare_agents,
    estimate_action,
    foreseeing,
    match_map,
    name_object,
    play,
    predict_action,
    questions,
    rate_clip,
    solve_puzzle,
)
from studies.tasks.base import TASKS, Cells, Scene, Task, register
from studies.tasks.choosing import Option, OptionTask
from studies.tasks.widget import Widget

__all__ = ["TASKS", "Cells", "Option", "OptionTask", "Scene", "Task", "Widget", "register"]
