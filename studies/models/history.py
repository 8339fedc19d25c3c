"""A study's history. Only `studies.protocols.history` reads and writes it."""

from django.db import models

from studies.models.participation import Pool
from studies.models.protocols import Protocol, Study


class HistoryStep(models.Model):
    """One thing that was done to a study, and how the study stood afterwards. It is never changed."""

    class Kind(models.TextChoices):
        PILOT = "pilot"
        LAUNCH = "launch"  # of the main study
        AMEND = "amend"
        RESIZE = "resize"
        PAUSE = "pause"
        RESUME = "resume"
        CLOSE = "close"
        LOOK = "look"  # at the main study's results

    class Look(models.TextChoices):
        MONITOR = "monitor", "by unblinding the console"
        EXPORT = "export", "by exporting the data"
        RESULTS = "results", "by opening a report or its data in the console"

    study = models.ForeignKey(Study, models.CASCADE, related_name="steps", db_index=False)
    number = models.PositiveIntegerField()  # from 1
    kind = models.CharField(max_length=10, choices=Kind)
    look = models.CharField(max_length=10, choices=Look, default="")
    at = models.DateTimeField()
    actor = models.CharField(max_length=150)
    inferred = models.BooleanField(default=False)  # rebuilt from what a version without histories had stored

    state = models.CharField(max_length=10, choices=Study.State)
    pool = models.CharField(max_length=10, choices=Pool)  # which newcomers join: real or pilot
    protocol = models.ForeignKey(Protocol, models.RESTRICT, related_name="+")
    places = models.PositiveIntegerField()  # in the main study
    pilot = models.PositiveIntegerField()  # the newest pilot's number, from 1
    pilot_places = models.PositiveIntegerField()  # in that pilot
    started = models.PositiveIntegerField()  # people in the main study so far
    completed = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_step_per_number")]
