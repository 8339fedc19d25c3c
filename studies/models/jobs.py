"""Background work. The table is the queue; a broker only wakes workers."""

from django.db import models

from studies.models.fields import ExactJSONField


class Job(models.Model):
    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    key = models.CharField(max_length=64, unique=True)  # the hash of all that affects the result
    kind = models.TextField()  # a plugin names its own
    payload = ExactJSONField()
    game = models.TextField(default="")  # the seed of the game that it plays or replays, if there is one
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    holder = models.CharField(max_length=32, default="")  # a token of the claim, so that a late worker cannot finish
    leased_until = models.DateTimeField(null=True)
    progress = models.FloatField(default=0)  # 0 to 1
    result = ExactJSONField(null=True)
    error = models.TextField(default="")
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)
