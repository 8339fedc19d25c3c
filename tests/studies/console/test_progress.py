"""The bar that shows how far rendering is."""

import re
from itertools import pairwise

from studies.jobs.workers.worker import work_once
from studies.models import Job
from tests.studies.console import lab


def test_the_bar_only_moves_forward_while_jobs_call_for_further_jobs(database, settings, tmp_path):
    lab.isolate(settings, tmp_path)
    owner = lab.Researcher("owner")
    owner.draft(
        items=0,
        conditions={"levels": {"plain": None, "map": {"explain": "perturbation"}}},
        clips={"main": {"agent": "breakout", "at": [{"seed": s, "step": 60} for s in (3, 4)], "seconds": 0.25}},
        flow=[{"trials": {"task": "rate-clip", "clips": "main"}}],
    )
    owner.do("render")
    shown, known = [], set()
    while work_once():
        shown += map(int, re.findall(r'<progress max="1000" value="(\d+)"', owner.get("review").content.decode()))
        known.add(Job.objects.count())
    assert len(known) > 1 and len(shown) == Job.objects.count() - 1
    assert all(before < after < 1000 for before, after in pairwise(shown))
