"""People, their places in the design, and their answers."""

import secrets

from django.db import models

from studies.models.protocols import Protocol, Stimulus, Study, new_token


def new_pseudonym() -> str:
    return f"p{secrets.token_hex(6)}"


class Pool(models.TextChoices):
    """Each pool is balanced and exported by itself."""

    REAL = "real"
    PILOT = "pilot"
    PREVIEW = "preview"
    SIMULATED = "simulated"


class Participant(models.Model):
    class State(models.TextChoices):
        ACTIVE = "active"
        DROPPED = "dropped"  # out of time: the place is free, but they may still finish
        COMPLETED = "completed"
        SCREENED_OUT = "screened_out"
        FAILED_ATTENTION = "failed_attention"
        FAILED_COMPREHENSION = "failed_comprehension"
        WITHDRAWN = "withdrawn"

    study = models.ForeignKey(Study, models.CASCADE, related_name="participants", db_index=False)
    protocol = models.ForeignKey(Protocol, models.RESTRICT, related_name="participants")
    token = models.CharField(max_length=32, unique=True, default=new_token)  # in their own link; never exported
    pseudonym = models.CharField(max_length=13, default=new_pseudonym)  # the same in every wave
    earlier = models.ForeignKey("self", models.SET_NULL, null=True, related_name="later")  # they, in the wave before
    proven = models.BooleanField(default=False)  # they came with that wave's browser or link, and may erase it
    pool = models.CharField(max_length=10, choices=Pool)
    pilot = models.PositiveIntegerField(default=0)  # which pilot they are in, from 1
    slot_number = models.PositiveIntegerField()
    condition = models.CharField(max_length=210)  # the between factors' levels
    state = models.CharField(max_length=20, choices=State, default=State.ACTIVE)
    late = models.BooleanField(default=False)
    position = models.PositiveIntegerField(default=0)  # the stage that they are at
    part = models.PositiveSmallIntegerField(default=0)  # of that stage, if it is a trial
    length = models.PositiveIntegerField()  # how many stages they have
    counts = models.JSONField(default=dict)  # of failed checks, and of what raises flags
    viewings = models.JSONField(
        default=dict
    )  # of the current part, as `studies.fieldwork.responses.viewings` keeps them
    handed_over = models.BooleanField(default=False)  # their computer went to the next person, which closed their link
    consent = models.CharField(max_length=64)  # the hash of the text agreed to at `started_at`
    started_at = models.DateTimeField()
    seen_at = models.DateTimeField()  # the last answer
    active_at = models.DateTimeField(null=True)  # the last other sign of life, such as a reload or typing
    deadline = models.DateTimeField()
    finished_at = models.DateTimeField(null=True)

    takeover: "Takeover | None" = None  # set for a request that came through one, and not through their own link

    class Meta:
        indexes = [models.Index(fields=["study", "pool", "state", "deadline"], name="overdue")]
        constraints = [models.UniqueConstraint(fields=["study", "pseudonym"], name="one_participant_per_pseudonym")]

    @property
    def under_way(self) -> bool:
        return self.state in (self.State.ACTIVE, self.State.DROPPED)

    @property
    def first_visit(self) -> "Participant":
        return self.earlier.first_visit if self.earlier else self

    @property
    def first_proven_visit(self) -> "Participant":
        """The earliest that this person's own link may erase."""
        return self.earlier.first_proven_visit if self.earlier and self.proven else self

    @property
    def earlier_answers_stay(self) -> bool:
        """Whether withdrawing here leaves the answers of an earlier wave."""
        return (beyond := self.first_proven_visit.earlier) is not None and beyond.state != self.State.WITHDRAWN

    @property
    def link_token(self) -> str:
        """For every address in a reply. A browser that took over must never learn the person's own token."""
        return self.takeover.token if self.takeover else self.token


class Takeover(models.Model):
    """The link of a browser that went on with someone's study by their recruiter's ID alone."""

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="takeovers")
    token = models.CharField(max_length=32, unique=True, default=new_token)
    browser = models.CharField(max_length=64)  # as in Identity
    position = models.PositiveIntegerField()  # the stage at which it began
    attempt = models.PositiveSmallIntegerField()  # at that stage
    closed = models.BooleanField(default=False)  # the study has gone on in another browser since


class Slot(models.Model):
    """A place in the balancing sequence. Its number decides the condition, the Latin square's row and the order."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="slots", db_index=False)
    pool = models.CharField(max_length=10, choices=Pool)
    number = models.PositiveIntegerField()
    participant = models.OneToOneField(Participant, models.SET_NULL, null=True, related_name="slot")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "pool", "number"], name="one_slot_per_number")]
        indexes = [
            models.Index(fields=["study", "pool", "number"], condition=models.Q(participant=None), name="free_slots")
        ]


class Identity(models.Model):
    """Who a participant is to the recruiter. Ordinary exports never read this table."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="identities", db_index=False)
    participant = models.OneToOneField(Participant, models.CASCADE, related_name="identity")
    digest = models.CharField(max_length=64)  # a keyed hash, which outlives a withdrawal so that nobody starts twice
    recruiter_id = models.CharField(max_length=100, default="")
    browser = models.CharField(max_length=64, default="")  # a keyed hash of a number that their first browser keeps

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "digest"], name="one_participant_per_person")]


class Invitation(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="invitations")
    token = models.CharField(max_length=32, unique=True, default=new_token)


class StartCount(models.Model):
    """How many started from a group of addresses, or tried an ID that is in use. It names no participant, and is
    deleted after ten minutes."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="+", db_index=False)
    group = models.PositiveIntegerField()
    since = models.DateTimeField()
    count = models.PositiveIntegerField(default=1)

    class Meta:
        indexes = [models.Index(fields=["study", "group"], name="starts_by_group")]


class Stage(models.Model):
    """A page, survey or trial of one participant. The whole list is written at enrolment."""

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="stages", db_index=False)
    position = models.PositiveIntegerField()
    entry = models.PositiveIntegerField()  # the index in StudyFile.entries
    condition = models.CharField(max_length=210)
    stimulus = models.ForeignKey(Stimulus, models.RESTRICT, null=True, related_name="+", db_index=False)
    flipped = models.BooleanField(default=False)
    reloads = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["participant", "position"], name="one_stage_per_position")]


class Response(models.Model):
    """The answer to a stage. Each part of a trial adds to it, and none changes an answer that it holds. Only a
    comprehension check has a second attempt."""

    class Status(models.TextChoices):
        ANSWERED = "answered"
        TIMEOUT = "timeout"
        PLAYBACK_FAILURE = "playback_failure"
        UNFINISHED = "unfinished"  # the trial's main part is yet to be answered

    stage = models.ForeignKey(Stage, models.CASCADE, related_name="responses", db_index=False)
    attempt = models.PositiveSmallIntegerField(default=0)
    status = models.CharField(max_length=16, choices=Status, default=Status.ANSWERED)
    correct = models.BooleanField(null=True)
    data = models.JSONField()  # by the export's column names
    created_at = models.DateTimeField()
    other_parts = models.JSONField(null=True)  # the viewings of all but the main part, by each part's place

    class Meta:
        constraints = [models.UniqueConstraint(fields=["stage", "attempt"], name="one_response_per_attempt")]
        indexes = [
            models.Index(fields=["stage"], condition=models.Q(status="playback_failure"), name="failed_playback")
        ]
