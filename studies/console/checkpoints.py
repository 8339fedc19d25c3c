"""The form that uploads a checkpoint. It has a field for each option of `agent add`, under the option's name, so that
it can answer whatever the importer asks."""

from collections.abc import Iterable, Mapping
from typing import Any, get_args

from django import forms

from agents.spec import Activation, AtariWrappers, Padding
from studies.console.forms import Named, Upload
from studies.jobs.console_payloads import AgentImport

ASKED = (
    "activation",
    "atari_wrappers",
    "frame_skip",
    "normalise",
    "no_normalise",
    "output",
    "value",
    "state",
    "pixels",
)
NO_SETTINGS = ("name", "file", "game", "normalise", "no_normalise", "network")


class Words(forms.CharField):
    """A list, written with spaces or commas."""

    def __init__(self, label: str, example: str, each: forms.Field, most: int) -> None:
        widget = forms.TextInput({"placeholder": example, "autocomplete": "off"})
        super().__init__(label=label, max_length=500, required=False, widget=widget)
        self.each, self.most = each, most

    def clean(self, value: Any) -> list[Any] | None:
        words = super().clean(value).replace(",", " ").split()
        if len(words) > self.most:
            raise forms.ValidationError(f"Enter at most {self.most}.")
        return [self.each.clean(word) for word in words] or None

    def prepare_value(self, value: Any) -> Any:
        return " ".join(map(str, value)) if isinstance(value, list) else value


def _choice(label: str, choices: Iterable[str]) -> forms.Field:
    listed = [("", ""), *((each, each) for each in choices)]
    return forms.TypedChoiceField(label=label, choices=listed, empty_value=None, required=False)


def _switch(label: str) -> forms.Field:
    widget = forms.Select(choices=[("", ""), ("True", "Yes"), ("False", "No")])
    return forms.NullBooleanField(label=label, widget=widget, required=False)


def _name(label: str) -> forms.Field:
    return forms.CharField(label=label, max_length=200, empty_value=None, required=False)


def _share(label: str) -> forms.Field:
    return forms.FloatField(label=label, min_value=0, max_value=1, required=False)


class CheckpointUpload(Upload, Named):
    game = forms.CharField(max_length=2000, required=False)
    activation = _choice("Activation", get_args(Activation))
    atari_wrappers = _choice("Atari wrappers", get_args(AtariWrappers))
    frame_skip = Words("Frames per action", "4, or a range: 2 4", forms.IntegerField(), 2)
    normalise = forms.FileField(label="VecNormalize's statistics", required=False)
    no_normalise = forms.BooleanField(label="Only rewards were normalised", required=False)
    output = _name("ONNX output of the actions")
    value = _name("ONNX output of the value")
    state = Words("ONNX state, in and out", "state next_state", forms.CharField(), 16)
    pixels = forms.TypedChoiceField(
        label="ONNX brightest pixel",
        choices=[("", ""), (1, 1), (255, 255)],
        coerce=int,
        empty_value=None,
        required=False,
    )
    epsilon = _share("Share of random actions")
    sticky = _share("Share of sticky actions")
    actions = Words("Its actions", "all, or NOOP LEFT RIGHT", forms.CharField(), 256)
    fire = _switch("Press FIRE")
    episodic_life = _switch("Each life is an episode")
    noops = forms.IntegerField(label="Most idle frames", required=False)
    max_pool = _switch("Max-pooling")
    rows = Words("Rows kept", "35 195", forms.IntegerField(), 2)
    grey = _choice("Grey", ("mean", "luminance"))
    stretch = _switch("Stretch grey levels")
    size = forms.IntegerField(label="Size in pixels", required=False)
    resize = _choice("Resizing", ("bilinear", "area"))
    stack = forms.IntegerField(label="Stacked frames", required=False)
    padding = _choice("Padding of the stack", get_args(Padding))
    objects = _switch("Object planes")
    network = forms.CharField(label="Registered network", max_length=100, required=False)

    def asked(self) -> list[forms.BoundField]:
        return [self[name] for name in ASKED]

    def others(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in ("name", "file", "game", *ASKED)]

    def has_others(self) -> bool:
        return any(field.value() not in (None, "") for field in self.others())


def settings_in(sent: Mapping[str, Any]) -> dict[str, Any]:
    settings = {key: value for key, value in sent.items() if key not in NO_SETTINGS and value is not None}
    if len(settings.get("frame_skip", ())) == 1:
        settings["frame_skip"] *= 2
    return settings


def as_sent(payload: AgentImport) -> dict[str, Any]:
    """The form's values, from the job that it made."""
    typed = payload.settings | payload.model_dump(include={"name", "game", "network", "no_normalise"})
    return typed | {"frame_skip": sorted(set(typed.get("frame_skip", ())))}
