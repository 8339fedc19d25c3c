"""What keeps a person from being paid twice."""

from django.db import models

from studies.models.protocols import Study


class PayList(models.Model):
    """A list that a researcher was shown, so that marking it as paid marks just those people. It holds no recruiter's
    ID, and so outlives their erasure."""

    class Kind(models.TextChoices):
        APPROVE = "approve", "Approve"
        BONUSES = "bonuses", "Bonuses"
        SCREENED_OUT = "screened_out", "Screened out"

    study = models.ForeignKey(Study, models.CASCADE, related_name="pay_lists", db_index=False)
    number = models.PositiveIntegerField()  # from 1
    pilot = models.PositiveIntegerField()  # 0 for the main study
    kind = models.CharField(max_length=12, choices=Kind)
    people = models.JSONField()  # the participants' keys, in rising order
    # Of bonuses, by participant's key: the amount on this list, and all that they had earned by then.
    amounts = models.JSONField(default=dict)
    made_at = models.DateTimeField(auto_now_add=True)
    paid_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_pay_list_per_number")]


class ErasedIdentity(models.Model):
    """What is left of a pilot's person when the IDs are erased before the main study has begun. It keeps them out of
    later runs, and leads to no participant."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="erased_identities", db_index=False)
    digest = models.CharField(max_length=64)
    pilot = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "digest"], name="one_erased_identity_per_person")]
