"""The moves of the games that people play."""

from django.db import models

from studies.models.participation import Stage


class Move(models.Model):
    """A game in progress is its item's seed and these rows. Only the last can lack an action: its advice has been
    opened, or the game failed there."""

    stage = models.ForeignKey(Stage, models.CASCADE, related_name="moves", db_index=False)
    number = models.PositiveSmallIntegerField()  # from 0
    asked = models.BooleanField(default=False)  # the person opened the advice, with a button or by a first choice
    first_action = models.PositiveSmallIntegerField(null=True)
    action = models.PositiveSmallIntegerField(null=True)
    reward = models.FloatField(default=0)
    losses = models.JSONField(default=list)  # how much less than the best the agent valued each action
    advice = models.PositiveSmallIntegerField(null=True)  # as it was dealt, seen or not
    rt_ms = models.FloatField(null=True)
    last = models.BooleanField(default=False)  # the game ended with it
    error = models.TextField(default="")  # why the game could not go on

    class Meta:
        constraints = [models.UniqueConstraint(fields=["stage", "number"], name="one_move_per_number")]
