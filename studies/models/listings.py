"""A study's counterparts on Prolific."""

from django.conf import settings
from django.db import models

from studies.models.participation import Pool
from studies.models.protocols import Study


class Listing(models.Model):
    """A study on Prolific that sends people to one of ours. Each pilot, the main study and a top-up have their own."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="listings", db_index=False)
    remote_id = models.CharField(max_length=24)
    pool = models.CharField(max_length=10, choices=Pool)
    pilot = models.PositiveIntegerField(default=0)
    published = models.BooleanField(default=False)
    time_limit = models.FloatField(null=True)  # minutes
    trouble = models.TextField(default="")  # why its submissions could not be read the last time
    codes = models.JSONField(default=dict)  # by ending, as they were last drafted
    warnings = models.JSONField(default=list)  # where that draft fell short of what we asked for
    screen_out_settled = models.BooleanField(default=False)  # it has had a paid screen-out, which we do not put back

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "remote_id"], name="one_listing_per_remote_study")]

    @property
    def url(self) -> str:
        return f"https://app.prolific.com/researcher/studies/{self.remote_id}"


class ProlificGrant(models.Model):
    """An administrator lets this researcher make drafts with the site's token."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="+")
