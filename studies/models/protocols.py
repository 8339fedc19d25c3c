"""A study, its frozen versions, and what they show."""

import secrets

from django.db import models

from studies.models.fields import ExactJSONField
from studies.models.jobs import Job

ON_PAGES = "(page)"  # starts the deck of what pages show, which nobody is asked about


def new_token() -> str:
    """128 random bits, in characters that survive e-mail, spreadsheets and a command line."""
    return secrets.token_hex(16)


class Study(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft"
        PILOT = "pilot"
        OPEN = "open"
        PAUSED = "paused"  # nobody new starts
        CLOSED = "closed"  # likewise, and for good once the main study has begun. Who has started may still finish

    slug = models.CharField(max_length=50, unique=True)
    token = models.CharField(max_length=32, unique=True, default=new_token)  # in the participants' link
    secret = models.CharField(max_length=32, default=new_token)  # keys the codes, the passes and the hashes of IDs
    # These two repeat the newest step of the study's history.
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    protocol = models.ForeignKey("Protocol", models.SET_NULL, null=True, related_name="+")  # what newcomers get
    # The wave before it. The launch sets this from the study file, and nothing of that wave can be reached until then.
    follows = models.ForeignKey("self", models.RESTRICT, null=True, related_name="followers")
    declined = models.PositiveIntegerField(default=0)
    incompatible = models.PositiveIntegerField(default=0)  # browsers turned away before consent
    created_at = models.DateTimeField(auto_now_add=True)


class Protocol(models.Model):
    """A frozen study file. What its hash covers is never edited: a change makes a new protocol."""

    class State(models.TextChoices):
        RENDERING = "rendering"
        READY = "ready"
        FAILED = "failed"

    study = models.ForeignKey(Study, models.CASCADE, related_name="protocols")
    hash = models.CharField(max_length=64)
    source = models.TextField()
    texts = models.JSONField()  # pages and tables, by name
    agents = models.JSONField()  # cards, by name
    uploads = models.JSONField()  # the stored names of own videos and pictures, by their name in the table
    rejected = models.JSONField()  # {clip set: {moment's key: reason}}
    defaults = models.JSONField(default=dict)  # of the keys that `source` leaves out. The hash does not cover them
    from_pack = models.BooleanField(default=False)

    state = models.CharField(max_length=10, choices=State, default=State.RENDERING)
    error = models.TextField(default="")
    jobs = models.ManyToManyField(Job, related_name="protocols")
    findings = ExactJSONField(default=dict)  # from rendering: a protocols.content.Remarks
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "hash"], name="one_protocol_per_hash")]


class PlayedGame(models.Model):
    """A game that a protocol's items are cut from, so that an amendment can draw the same frames again."""

    protocol = models.ForeignKey(Protocol, models.CASCADE, related_name="games")
    recording = models.JSONField()  # an agents.Recording


class Item(models.Model):
    """One question, with its answer key. Or, in a deck that starts with `ON_PAGES`, a page's picture or example."""

    protocol = models.ForeignKey(Protocol, models.CASCADE, related_name="items")
    deck = models.CharField(max_length=100)
    position = models.PositiveIntegerField()  # items that a factor swaps for each other share it
    name = models.CharField(max_length=400)
    scene = models.JSONField()  # a tasks.Scene
    recipe = models.JSONField()  # a protocols.content.Provenance
    thumbnail = models.CharField(max_length=200, default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["protocol", "deck", "name"], name="one_item_per_name")]


class Stimulus(models.Model):
    """What one condition shows for an item, or one of several that are dealt among people."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="stimuli")
    condition = models.TextField()
    variant = models.CharField(max_length=50, default="")
    content = ExactJSONField()  # a protocols.content.Content

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["item", "condition", "variant"], name="one_stimulus_per_variant")
        ]
