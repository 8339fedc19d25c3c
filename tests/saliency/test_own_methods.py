"""A researcher's method: what it may return, and what they are told when it fails."""

from copy import deepcopy
from io import BytesIO
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import agents
import saliency
from saliency import Bars, Boxes, Explanation, Heat, Outlines, Picture, Shot, Text
from saliency.drawing import cards
from saliency.errors import SaliencyError
from saliency.live.game import LiveGame
from saliency.methods import perturbation
from saliency.shot import frames
from tests.saliency.players import untrained

FAULTY = """
import os, time
import saliency

@saliency.method("faulty", legend="Anything", seconds=2)
def faulty(agent, step, how: str = ""):
    if step.index == 2 and how == "hang":
        time.sleep(600)
    if step.index == 2 and how == "crash":
        os.abort()
    if step.index == 2 and how == "raise":
        raise KeyError("lost")
    print("This must not reach a command's JSON.")
    return saliency.Heat([[step.index]])
"""


@pytest.fixture
def scored(switch_on):
    def score(function, record=None, **keys):
        saliency.method("mine", **record or {"legend": "Mine"})(function)
        agent, explanation = untrained("recurrent"), Explanation(explain="mine", **keys)
        recording = agents.record(agent, 0, 3)
        return Shot(agent, recording, 0, 3, saliency.score(agent, recording, 0, 3, explanation.scoring)), explanation

    return score


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (lambda: 1 / 0, r"raised ZeroDivisionError: division by zero \(test_own_methods.py, line \d+\)"),
        (lambda: Heat([[np.nan]]), "returned Heat with NaN in it"),
        (lambda: Heat([1, 2]), r"returned Heat of shape \(2,\), not \(rows, columns\)"),
        (lambda: Heat([[1, 2]]), r"returned heat \(1, 2\), after heat \(1, 1\) at its first step"),
        (lambda: np.ones((1, 1)), "returned a ndarray, not a saliency.Heat"),
        (lambda: Outlines([]), "returned outlines, which is not among its `displays`"),
        (lambda: Boxes([(9, 0, 3, 4)], [1]), r"returned a box that is not \(top, left"),
        (lambda: Heat([[1]], stride=5), "returned Heat that does not fit its stride: that needs 16 by 16"),
        (lambda: {"actor": Heat([[1]])}, "returned a dict, but has no `targets`"),
        (lambda: Bars({"a": [1, 2]}), "returned Bars with the wrong shape"),
        (lambda: Bars({}), "returned Bars that are no dict of 1 to 24 labels"),
        (lambda: Bars({"": 1}), "returned Bars with an empty label"),
        (lambda: Heat([[1]], over="screen"), "returned Heat over 'screen'"),
        (lambda: Heat([[1]], stride=0), "returned Heat with a stride that is not a whole number"),
        (lambda: Heat([[1], [1, 2]]), "returned Heat that is not made of numbers in a regular shape"),
        (lambda: Boxes([(0, 0, 3, 4)], [1, 2]), r"returned 1 Boxes with values of shape \(2,\)"),
        (lambda: Picture(np.ones((4, 4))), r"returned a Picture of shape \(4, 4\)"),
        (lambda: Picture(np.full((4, 4, 3), 256)), "returned a Picture with colours outside 0 to 255"),
        (lambda: Text("x" * 601), "returned Text that is no string of at most 600"),
        (lambda: [Heat([[1]])] * 7, "returned a list of 7 displays, not of 1 to 6"),
    ],
)
def test_a_fault_names_the_method_and_the_step(scored, bad, message):
    with pytest.raises(SaliencyError, match=f"at step 2, the method 'mine' {message}"):
        scored(lambda agent, step: bad() if step.index == 2 else Heat([[1]]))


def test_a_method_that_hangs_or_crashes_is_stopped_and_the_next_clip_is_scored(switch_on, tmp_path, capfd):
    (tmp_path / "faulty_plugin.py").write_text(FAULTY)
    switch_on(tmp_path / "faulty_plugin.py")
    agent = untrained("recurrent")

    def score(how):
        scoring = Explanation(explain="faulty", how=how).scoring
        return saliency.score(agent, agents.record(agent, 0, 3), 0, 3, scoring)["heat"].ravel().tolist()

    with pytest.raises(SaliencyError, match="at step 2, the method 'faulty' gave no answer within its time limit of 2"):
        score("hang")
    assert score("well") == [0, 1, 2]
    with pytest.raises(SaliencyError, match="at step 2, the method 'faulty' raised KeyError: 'lost'"):
        score("raise")
    with pytest.raises(SaliencyError, match="at step 2, the method 'faulty' crashed"):
        score("crash")
    assert not capfd.readouterr().out


def test_a_signed_map_of_any_size_gets_two_colours_and_a_legend_for_each(scored):
    colours = {"colour": "#0000ff", "second_colour": "#00ff00"}
    shot, explanation = scored(lambda agent, step: Heat([[1, 0, -1]], over="picture"), **colours)
    scale = saliency.colour_scale(explanation, [shot.scores])
    drawn, plain = (
        np.asarray(saliency.render_stills(shot, *how, 1)[0], int)
        for how in ((explanation, scale), (Explanation(), None))
    )
    left, right = (drawn - plain)[400, [20, -20]]
    assert (left.argmax(), right.argmax()) == (2, 1)
    assert [entry.colour for entry in explanation.legend("pong", scale)] == list(colours.values())


def test_parameters_are_checked_and_a_new_one_leaves_the_scoring_of_others_alone(scored):
    def mine(agent, step, power: int = 1):
        return Heat([[2**power]])

    before = Explanation(explain="sarfa").scoring
    assert scored(mine, power=3)[0].scores["heat"].ravel().tolist() == [8, 8, 8]
    assert Explanation(explain="sarfa").scoring == before
    for keys, message in (({"power": "high"}, "power"), ({"powr": 2}, "no key .powr.. Its own are: power")):
        with pytest.raises(ValueError, match=message):
            Explanation(explain="mine", **keys)


def test_the_contract_check_finds_chance_and_memory(switch_on):
    rng, seen = np.random.default_rng(0), [None]

    def remembering(agent, step):
        follows, seen[0] = seen[0] == step.index - 1, step.index
        return Heat([[1 + follows]])

    for function, message in (
        (lambda agent, step: Heat(rng.random((2, 2))), "other scores"),
        (remembering, "remembers"),
    ):
        with pytest.raises(SaliencyError, match=message):
            saliency.check_method(saliency.method("mine", legend="Mine")(function), untrained("recurrent"))


def test_a_copy_of_the_perturbation_method_is_a_plugin_that_draws_the_same(switch_on, tmp_path):
    source = Path(perturbation.__file__).read_text(encoding="utf-8")
    for name in ("sarfa", "perturbation"):
        source = source.replace(f'@method(\n    "{name}"', f'@method(\n    "my-{name}"')
    (tmp_path / "copied.py").write_text(source)
    switch_on(tmp_path / "copied.py")
    agent = untrained("recurrent")
    recording = agents.record(agent, 0, 32)

    def shown(name, **keys):
        explanation = Explanation(explain=name, stride=20, **keys)
        scores = saliency.score(agent, recording, 30, 32, explanation.scoring)
        return list(frames(Shot(agent, recording, 30, 32, scores), explanation, None)), explanation.legend("pong")

    assert Explanation(explain="my-sarfa").scoring == Explanation(explain="my-perturbation", target="both").scoring
    np.testing.assert_equal(shown("my-perturbation", target="both"), shown("perturbation", target="both"))
    np.testing.assert_equal(shown("my-sarfa"), shown("sarfa"))


def test_boxes_are_shaded_by_their_sign_and_bring_the_grey_style(scored):
    def mine(agent, step):
        return Boxes([(60, 40, 64, 44), (60, 90, 64, 94)], [1, -1])

    record = {"legend": "For", "negative_legend": "Against", "displays": [Boxes]}
    shot, explanation = scored(mine, record, style="grey", shapes="boxes")
    assert next(frames(shot, explanation, None))[62, [42, 92, 66], 0].tolist() == [255, 1, 128]
    assert [(entry.colour, entry.text) for entry in explanation.legend("pong")] == [
        ("#ffffff", "For"),
        ("#000000", "Against"),
    ]
    with pytest.raises(SaliencyError, match="no `negative_legend`"):
        scored(mine, record | {"negative_legend": ""})


def test_a_wrapper_takes_the_keys_and_the_legend_of_the_method_inside_it(scored):
    def mine(clip, real, times: int = 1):
        return {name: times * array if name == "bars" else array for name, array in real(clip).arrays.items()}

    shot, explanation = scored(mine, {"wraps": "action-values"}, times=3, chances=True)
    np.testing.assert_allclose(shot.scores["bars"].sum(axis=1), 3)
    assert explanation.legend("pong") == Explanation(explain="action-values").legend("pong")
    with pytest.raises(SaliencyError, match="a row for each of 3 steps"):
        scored(lambda clip, real: {"bars": real(clip)["bars"][:1]}, {"wraps": "action-values"})


@pytest.mark.parametrize("run_up", [None, 0])
@pytest.mark.parametrize(("count", "fault"), [(2, "nothing for step 2"), (4, "more after step 2")])
def test_a_generator_gives_displays_once_for_each_step(scored, run_up, count, fault):
    def mine(clip):
        yield from [Heat([[step.index]]) for step in clip.steps][:1] * count

    with pytest.raises(SaliencyError, match=fault):
        scored(mine, {"legend": "Mine", "run_up": run_up})


def test_an_agent_tells_the_names_of_its_actions_and_features():
    lander = agents.load("lunar-lander")
    assert (len(lander.action_names), lander.feature_names[:2]) == (4, ("Sideways position", "Height"))
    assert untrained("recurrent").feature_names == () and "move up" in untrained("recurrent").action_names


@pytest.mark.parametrize(("given", "stored"), [([0.0, 0.2, 1.0], [0, 51, 255]), ([0, 1, 1], [0, 1, 1])])
def test_a_picture_s_fractions_are_of_255_and_its_whole_numbers_stay(scored, given, stored):
    assert scored(lambda agent, step: Picture([[given]]))[0].scores["picture"][0, 0, 0].tolist() == stored


def test_a_second_map_is_drawn_beside_the_game_and_leaves_it_alone(scored):
    def mine(agent, step):
        return Heat([[0, 0]], over="picture"), Heat([[0] * 7 + [1]], over="picture")

    shot, explanation = scored(mine, colour="#0000ff")
    game, _, column = np.hsplit(next(frames(shot, explanation, None)), [320, -320])
    assert np.array_equal(game[::2, ::2], next(frames(shot, Explanation(), None)))
    assert column[200, -2].argmax() == 2 != column[200, 2].argmax()

    live = LiveGame(shot.agent, 0, explanation)
    picture, [figure] = live.drawn(scores := live.scores(0), saliency.colour_scale(explanation, [scores]))
    beside = np.asarray(Image.open(BytesIO(figure.png)))
    assert beside.shape == picture.shape and beside[100, -1].argmax() == 2 != beside[100, 1].argmax()


@pytest.mark.parametrize("words", ["The ball is high and falling toward the paddle " * 3, "W" * 80])
def test_long_words_are_wrapped_and_none_is_lost(words):
    lines = cards._wrapped(words.strip(), 20, 200)
    assert (" " if " " in words else "").join(lines) == words.strip()
    assert all(100 < cards._font(20).getlength(line) <= 200 for line in lines[:-1]) and len(lines) > 3


def test_a_list_parameter_is_read_from_text_a_list_or_one_value(scored):
    def mine(agent, step, sizes: tuple[int, ...] = (1,)):
        return Heat([sizes])

    assert scored(mine, sizes="3, 4")[0].scores["heat"][0].tolist() == [[3, 4]]
    assert Explanation(explain="mine", sizes=[3, 4]) == Explanation(explain="mine", sizes="3,4")
    assert Explanation(explain="mine", sizes=3).arguments == {"sizes": (3,)}
    with pytest.raises(ValueError, match="sizes must be a whole number, not 'x'"):
        Explanation(explain="mine", sizes="3, x")


def bare(agent, step, size): ...
def either(agent, step, size: int | str = 1): ...
def foreign(agent, step, size: np.ndarray = None): ...


@pytest.mark.parametrize(
    ("code", "keys", "cause"),
    [
        (type("Idle", (), {}), {}, "a class needs `__call__"),
        (lambda agent, step: None, {"legend": ""}, "one of `legend`, `targets` and `wraps`"),
        (lambda clip, real: None, {"legend": "", "wraps": "yours"}, "`wraps` names one of .* not 'yours'"),
        (lambda step: None, {}, r"must take \(agent, step\) first"),
        (bare, {}, "size needs an annotation"),
        (either, {}, "size must be a bool, int, float, str or Literal"),
        (foreign, {}, "size must be a bool, int, float, str or Literal"),
        (lambda agent, step: None, {"gives_away": "all"}, "gives_away"),
    ],
)
def test_a_method_that_cannot_be_registered_is_told_why(code, keys, cause, switch_on):
    with pytest.raises(SaliencyError, match=f"'mine' cannot be registered: .*{cause}"):
        saliency.method("mine", **{"legend": "Mine"} | keys)(code)


def test_the_contract_check_finds_changing_words_changed_weights_and_what_is_no_method(switch_on):
    def training(agent, step):
        agent.network.critic.bias += 1
        return Heat([[1]])

    calls, agent = count(), deepcopy(untrained("recurrent"))
    for function, message in ((lambda agent, step: Text(str(next(calls))), "other scores"), (training, "weights")):
        with pytest.raises(SaliencyError, match=message):
            saliency.check_method(saliency.method("mine", legend="Mine")(function), agent)
    with pytest.raises(SaliencyError, match="is no method"):
        saliency.check_method(bare, agent)
    with pytest.raises(SaliencyError, match="no key 'size'"):
        saliency.check_method("mine", agent, size=1)


AIMED = {"targets": {"actor": "Mine"}}
BOX = [(0, 0, 4, 4)]


@pytest.mark.parametrize(
    ("record", "returned", "cause"),
    [
        (AIMED, {"my map": Heat([[1]])}, "a display named 'my map', which is not a free name"),
        (AIMED, {"stride": Heat([[1]])}, "a display named 'stride', which is not a free name"),
        (AIMED, {"actor": Bars({"a": 1})}, "actor, but only Heat over the input"),
        (AIMED, {"actor": Outlines(BOX), "critic": Outlines([(1, 1, 4, 4)])}, "displays that differ in their boxes"),
        ({"legend": "Mine", "displays": [Outlines]}, [Outlines(BOX)] * 2, "more than one of Boxes and Outlines"),
    ],
)
def test_displays_that_cannot_be_kept_together_are_refused(scored, record, returned, cause):
    with pytest.raises(SaliencyError, match=f"at step 0, the method 'mine' returned {cause}"):
        scored(lambda agent, step: returned, record)


def test_a_target_that_the_method_never_gives_is_named(scored):
    with pytest.raises(SaliencyError, match="the method 'mine' gave no display 'actor'"):
        next(frames(*scored(lambda agent, step: {"critic": Heat([[1]])}, AIMED), None))


def test_a_wrapper_may_not_return_nan(scored):
    with pytest.raises(SaliencyError, match="'mine' returned NaN or an infinite value"):
        scored(lambda clip, real: {"bars": real(clip)["bars"] * np.nan}, {"wraps": "action-values"})


def test_a_sham_of_a_method_that_turns_out_to_have_no_map_is_refused(scored):
    shot, _ = scored(lambda agent, step: Text("Why"))
    with pytest.raises(SaliencyError, match="imitates a heat map, and the method 'mine' shows none"):
        saliency.score(shot.agent, shot.recording, 0, 3, Explanation(explain="sham", like="mine").scoring)


def test_the_contract_check_finds_a_blank_legend(switch_on):
    with pytest.raises(SaliencyError, match="'mine' has an empty legend"):
        saliency.check_method(
            saliency.method("mine", legend=" ")(lambda agent, step: Text("a")), untrained("recurrent")
        )


def test_names_that_a_level_needs_for_itself_are_not_free(switch_on):
    def mine(agent, step, colour: str = "red"): ...

    with pytest.raises(SaliencyError, match="cannot have a parameter 'colour'"):
        saliency.method("mine", legend="Mine")(mine)
    with pytest.raises(SaliencyError, match="already a method 'none'"):
        saliency.method("none", legend="Mine")(lambda agent, step: None)


WRAPPING = """
import saliency

saliency.method("plain", legend="{legend}")(lambda agent, step: saliency.Heat([[1]]))
saliency.method("around", wraps="perturbation")(lambda clip, real: real(clip).arrays)
"""


def test_plugins_that_wrap_a_plugin_were_edited_or_share_a_name_are_refused(switch_on, tmp_path):
    (first := tmp_path / "first_plugin.py").write_text(WRAPPING.format(legend="One"))
    (second := tmp_path / "second_plugin.py").write_text(WRAPPING.format(legend="Two"))
    switch_on(first)
    with pytest.raises(ValueError, match="a plugin's method cannot wrap plain"):
        Explanation(explain="around", like="plain")
    with pytest.raises(ValueError, match="the description is that of plain, not of gradient"):
        Explanation(explain="gradient", described=Explanation(explain="plain").described.model_dump())
    agent, asked = untrained("recurrent"), Explanation(explain="plain").scoring
    switch_on(second)
    with pytest.raises(SaliencyError, match="first_plugin is not the one with which 'plain' was asked for"):
        saliency.score(agent, agents.record(agent, 0, 1), 0, 1, asked)
    switch_on(first, second)
    with pytest.raises(ValueError, match="two plugins have a method 'plain', and one is second_plugin"):
        Explanation(explain="plain")
