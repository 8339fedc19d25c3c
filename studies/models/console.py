"""What the console adds: who works on a study, what they did, and what they are waiting for."""

from django.conf import settings
from django.db import models

from studies.models.jobs import Job
from studies.models.protocols import Protocol, Study


class Role(models.IntegerChoices):
    """Each role may do all that the lower ones may."""

    ANALYST = 1
    COLLABORATOR = 2
    OWNER = 3


class Membership(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="memberships", db_index=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "user"], name="one_role_per_study")]


class Candidate(models.Model):
    """The protocol that is under review. It lapses when the study's own protocol is no longer `replaces`."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="+")
    protocol = models.ForeignKey(Protocol, models.CASCADE, related_name="+")
    replaces = models.ForeignKey(Protocol, models.CASCADE, null=True, related_name="+")


class Event(models.Model):
    """A line of the audit log. It is never changed, and outlives its study and its author's account."""

    study = models.ForeignKey(Study, models.SET_NULL, null=True, related_name="events")
    slug = models.CharField(max_length=50, default="")
    actor = models.CharField(max_length=150)
    text = models.TextField()  # analysts read it, so it never holds a recruiter's ID
    at = models.DateTimeField(auto_now_add=True)


class ConsoleJob(models.Model):
    """A job that one researcher asked for: an import or a report."""

    job = models.OneToOneField(Job, models.CASCADE, related_name="+")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="console_jobs")
    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="console_jobs")
    settled = models.BooleanField(default=False)  # the web server has taken over what the worker left
