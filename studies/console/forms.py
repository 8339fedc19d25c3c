"""What the console's forms send. The pages write their own fields, so these only read and check."""

from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm
from django.http import HttpRequest

from studies.errors import StudyError
from studies.models import Role
from studies.services import accounts
from studies.studyfile.participants import MAX_PARTICIPANTS

MAX_REASON = 500


class LoginForm(AuthenticationForm):
    error_messages = dict.fromkeys(("invalid_login", "inactive"), "That name and password do not go together.")

    def clean_username(self) -> str:
        return accounts.plain(self.cleaned_data["username"])


class Named(forms.Form):
    name = forms.CharField(max_length=250)


class NewStudy(Named):
    template = forms.CharField()


class NewAccount(Named):
    admin = forms.BooleanField(required=False)


class AccountChange(NewAccount):
    seen = forms.CharField(required=False)  # `accounts.stamp`, as the page had it


class Member(Named):
    role = forms.TypedChoiceField(choices=Role.choices, coerce=lambda v: Role(int(v)), required=False, empty_value=None)


class Edit(Named):
    text = forms.CharField(strip=False, required=False)
    version = forms.CharField(required=False)

    def clean_text(self) -> str:
        return self.cleaned_data["text"].replace("\r\n", "\n")  # as every browser sends it


class Upload(forms.Form):
    file = forms.FileField()


class Numbered(forms.Form):
    number = forms.IntegerField(min_value=1, max_value=2**31 - 1)


class Count(forms.Form):
    count = forms.IntegerField(min_value=1, max_value=MAX_PARTICIPANTS)


class ProlificDraft(forms.Form):
    reward = forms.DecimalField(max_digits=8, decimal_places=2)
    description = forms.CharField(max_length=10_000, required=False)
    screen_out_reward = forms.DecimalField(max_digits=8, decimal_places=2, required=False)
    screen_out_places = forms.IntegerField(min_value=1, max_value=MAX_PARTICIPANTS, required=False)


class NextStep(forms.Form):
    after = forms.IntegerField(min_value=0, max_value=10**9, required=False)  # the last step that the page knew of


class Launch(NextStep):
    protocol = forms.CharField()
    wave = forms.ChoiceField(choices=[("pilot", "pilot"), ("main", "main")])
    people = forms.IntegerField(min_value=1, max_value=10_000, required=False)
    amend = forms.BooleanField(required=False)
    anyway = forms.BooleanField(required=False)


def sent(kind: type[forms.Form], request: HttpRequest) -> dict[str, Any]:
    """The form's values, or a StudyError about the first that is wrong."""
    form = kind(request.POST, request.FILES)
    for name, errors in form.errors.items():
        raise StudyError(f"{form[name].label}: {errors[0]}")
    return form.cleaned_data


def reasons(request: HttpRequest) -> dict[tuple[str, str], str]:
    """The review page has a field `reason/CLIPS/KEY` for each moment."""
    named = ((name.split("/"), str(request.POST[name]).replace("\0", "").strip()) for name in request.POST)
    return {(n[1], n[2]): text[:MAX_REASON] for n, text in named if text and len(n) == 3 and n[0] == "reason"}
