"""A draft's completion codes on Prolific, and what Prolific does when someone gives one."""

from collections.abc import Mapping
from typing import Any

Code = dict[str, Any]  # as the API has it: `code`, `code_type` and `actions`
SCREEN_OUT = "FIXED_SCREEN_OUT_PAYMENT"
# For each ending: Prolific's type of code, and why its people are asked to return the study, if they are.
DEFAULTS = {
    "completed": ("COMPLETED", ""),
    "screened_out": ("OTHER", ""),  # SCREENED_OUT with a review by hand is a way of screening that Prolific has ended
    "failed_attention": ("FAILED_ATTENTION_CHECK", ""),
    "no_consent": ("NO_CONSENT", "You did not consent."),
    "incompatible": ("INCOMPATIBLE_DEVICE", "Your browser or screen cannot show the study."),
    "failed_comprehension": ("OTHER", "The questions about the instructions were not answered correctly."),
    "turned_away": ("OTHER", "The study could not let you in."),
}
BY_HAND = [{"action": "MANUALLY_REVIEW"}]


def merged(codes: Mapping[str, str], former: Mapping[str, str], there: list[Code]) -> list[Code]:
    """One entry for each of `codes`, which are by ending, and then those that the researcher added on Prolific.

    An ending keeps the actions that it has `there`, also if its code was another in the `former` draft."""
    left = {one.get("code"): one for one in there}
    added = {code for code in left if code not in former.values()}
    # Prolific's own page makes up a code for a paid screen-out, which none of our pages would hand out.
    screening = next((code for code in added - set(codes.values()) if screen_out(left[code])), None)
    entries: dict[str, Code] = {}
    for ending, (kind, reason) in DEFAULTS.items():
        if (code := codes[ending]) in entries:  # endings may share a code
            continue
        actions = [{"action": "REQUEST_RETURN", "return_reason": reason}] if reason else BY_HAND
        entry = {"code_type": kind, "actions": actions}
        if ending == "screened_out" and screening:
            entry = left[screening]
        elif (source := code if code in added else former.get(ending)) in left:
            entry = left.pop(source)
        entries[code] = entry | {"code": code}
    return [*entries.values(), *(one for code, one in left.items() if code in added - {screening, *entries})]


def screen_out(entry: Code) -> dict[str, Any]:
    """The action by which Prolific pays those who give this code a fixed reward. It is empty if there is none."""
    return next((action for action in entry.get("actions") or () if action.get("action") == SCREEN_OUT), {})


def with_screen_out(entry: Code, cents: int, slots: int) -> Code:
    """Of its other actions, only those stay that decide nothing about pay."""
    groups = [action for action in entry.get("actions") or () if "participant_group" in action]
    paying = {"action": SCREEN_OUT, "fixed_screen_out_reward": cents, "slots": slots}
    return entry | {"code_type": "FIXED_SCREENOUT", "actions": [paying, *groups]}
