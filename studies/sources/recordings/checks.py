"""What a folder of recordings lacks for a clip set's keys, and for the arrays that its conditions show."""

import itertools
import math
from collections.abc import Iterator, Sequence

from agents.recorded.picking import Picking
from agents.selection import idle_with_failures
from saliency.errors import SaliencyError
from saliency.explanation import Explanation
from saliency.methods.imported import legend_problems
from saliency.methods.recorded import RECORDED
from saliency.recorded.shapes import MOST_VALUES, shown_as
from studies.errors import unknown
from studies.sources.recordings.folder import Outline, shared_tracks

OTHER_ACTIONS = "Other actions will do only where nobody predicts them, and `select` is not `decisive`"


def content_problems(picking: Picking, predicted: bool, files: Sequence[Outline]) -> Iterator[str]:
    select = picking.select
    if select in ("highlights", "decisive") and (lacking := [one for one in files if not one.has_values]):
        file = lacking[0].listed.file
        yield f"`select: {select}` needs each action's value, and {file} has no array `values` of them. Use `random`"
    if picking.of_failures:
        yield from _failure_problems(picking, files)
    if picking.reads_actions(predicted) and not picking.options:
        yield f"`select: {select}` needs the names of the `actions`"
    elif picking.reads_actions(predicted) and (unfit := [one for one in files if one.unfit_actions]):
        yield f"{unfit[0].listed.file} {unfit[0].unfit_actions}. {OTHER_ACTIONS}"


def _failure_problems(picking: Picking, files: Sequence[Outline]) -> Iterator[str]:
    yield from idle_with_failures(picking, ("balance", "lasts"))
    if unknown := [one for one in files if isinstance(one.failures, str)]:
        yield (
            f"{unknown[0].listed.file} {unknown[0].failures}. For `select: failures`, save `failures` with a 1 at each "
            "step whose action led to one, such as `rewards < 0` for lost points"
        )
    elif (found := sum(int(one.failures) for one in files)) < (needed := math.ceil(picking.count / 2)):
        yield f"{picking.count} clips need {needed} failures, and the recordings have {found}"


def shortages(picking: Picking, predicted: bool, shares: int, folder: str, files: Sequence[Outline]) -> Iterator[str]:
    """Each of the `shares`, such as a summary, has files of its own."""
    if len(files) < shares:
        yield f"this needs {shares} games, each in a file of its own, and the folder {folder} has {len(files)}"
    elif picking.select == "episode":
        games = [sum(len(one.games) or 1 for one in files[share::shares]) for share in range(shares)]
        if min(games) < picking.count:
            each = f" for each of {shares} summaries" * (shares > 1)
            yield f"this needs {picking.count} games{each}, and the folder {folder} has {min(games)}"
    needed = picking.clip_steps + (picking.steps_beyond if predicted else 0)
    if picking.searched and (longest := max(one.listed.steps for one in files)) < needed:
        yield f"a clip needs {needed:,} steps, and the longest game in {folder} has {longest:,}. Lower `seconds`"


def place_problems(picking: Picking, predicted: bool, files: Sequence[Outline]) -> Iterator[str]:
    beyond = picking.steps_beyond if predicted else 0
    if bool(picking.at) != (picking.select == "explicit"):
        yield "`select: explicit` and `at` go together, as in `at: [{game: game-1, step: 300}]`"
    elif picking.at and picking.count != len(picking.at):
        yield f"`count` is {picking.count}, but `at` lists {len(picking.at)}. Leave `count` out"
    lengths, length = {one.listed.name: one.listed.steps for one in files}, picking.clip_steps
    places = sorted((place.game, place.step) for place in picking.at)
    for game, step in places:
        if game not in lengths:
            yield unknown("game", game, lengths)
        elif not length - 1 <= step <= (last := lengths[game] - beyond - predicted):
            yield f"a clip of {game} can end on the steps {length - 1} to {last}, and not on step {step}"
    for (game, step), (other, later) in itertools.pairwise(places):
        if game == other and later - step < length + beyond:
            yield f"the clips at steps {step} and {later} of {game} overlap: each takes {length + beyond} steps"


def crossings(picking: Picking, predicted: bool, files: Sequence[Outline]) -> Iterator[str]:
    """The named moments whose clip or answer would reach from one game of a file into the next."""
    before, beyond = picking.clip_steps - 1, picking.steps_beyond if predicted else 0
    named = {one.listed.name: one for one in files}
    for place in picking.at:
        file = named[place.game]
        ends = [steps for game in file.games if (steps := game[before : max(len(game) - beyond, 0)])]
        if file.parted_by and not any(min(place.step, file.listed.steps - 1) in steps for steps in ends):
            earlier, later = [one for one in ends if one[0] < place.step], [one for one in ends if one[0] > place.step]
            near = " or ".join(f"{steps[0]} to {steps[-1]}" for steps in (*earlier[-1:], *later[:1]))
            ways = [f"End it on the steps {near}" if near else "Lower `seconds`"]
            for name in (name for name, meaning in file.parted_by.items() if meaning == "either"):
                ways.append(f"say whether `{name}` marks a game's first or last step, as in `marks: {{{name}: last}}`")
            yield (
                f"a clip of {place.game} that ends on step {place.step} would reach into another game, as marked by "
                f"{' and '.join(f'`{name}`' for name in file.parted_by)}. {', or '.join(ways)}"
            )


def array_problems(explanation: Explanation, picking: Picking, folder: str, files: Sequence[Outline]) -> Iterator[str]:
    if explanation.method is None:
        return
    if explanation.shown.name != RECORDED:
        yield (
            f"{explanation.shown.name} needs an agent that we play. With recordings, show an array that you saved in "
            "them with `explain: recorded`, or a sham that is `like` such a level"
        )
        return
    yield from (*explanation.idle_keys(), *legend_problems(explanation.arguments))
    tracks, uneven = shared_tracks({one.listed.file: one.tracks for one in files})
    if (name := str(explanation.arguments["array"])) in uneven:
        yield f"all games need the array {name!r} in one shape, with a row a step, and {uneven[name]} differs"
    elif name not in tracks:
        yield f"{folder} has no array {name[:60]!r} with a row for each step, only {', '.join(tracks)}"
    else:
        steps = min(picking.clip_steps, max(one.listed.steps for one in files))
        try:
            shown = shown_as(tracks[name])
        except SaliencyError as error:
            yield f"the array {name!r} {error}"
            return
        if steps * math.prod(tracks[name].shape) > MOST_VALUES:
            yield f"the array {name!r} has over {MOST_VALUES:,} numbers in one clip. Scale it down, or lower `seconds`"
        sham = explanation.arguments.get("sham")
        if sham and shown not in (("heat",) if sham == "motion" else ("heat", "bars")):
            yield f"the {sham} sham cannot imitate the array {name!r}, which is shown as {shown}"
