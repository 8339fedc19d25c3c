"""Methods on features, for a linear agent whose scores follow from a formula."""

import io
import json

import numpy as np
import pytest
from django.core.management import call_command
from scipy.special import softmax

import agents
import saliency
from agents.playing.typical import typical
from agents.storage import save
from saliency import Bars, Explanation, FeatureBars, Heat, SaliencyError
from saliency.quality.checking import check_methods, shows_map
from saliency.rendering import frames
from saliency.surrogate.feature_assessment import assess_features
from saliency.surrogate.feature_tree import FeatureGames, grow_on_features, play_features
from saliency.surrogate.fitting import fitted
from saliency.surrogate.tree import Split
from tests import catching
from tests.agents.checkpoints import LEAN, balancer, stored_with_names

START, STOP = 20, 40


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    return balancer(tmp_path_factory.mktemp("agents"))


@pytest.fixture(scope="module")
def recording(agent):
    return agents.record(agent, 0, STOP)


@pytest.fixture(scope="module")
def seen(agent, recording):
    return np.array([step.observation for step in agents.replay(agent, recording, START)])


@pytest.fixture
def scores(agent, recording):
    return lambda method, **keys: saliency.score(
        agent, recording, START, STOP, Explanation(explain=method, **keys).scoring
    )


def test_perturbation_is_half_the_squared_change_when_a_feature_is_put_at_its_mean(agent, scores, seen):
    change = LEAN * (seen - typical(agent).mean)  # of each of the two Q-values
    np.testing.assert_allclose(scores("perturbation")["actor"], change**2, rtol=1e-3, atol=1e-6)


def test_sarfa_counts_only_features_that_speak_for_the_action(agent, scores, seen):
    lean = (seen @ LEAN)[:, None]
    leans = np.sign(lean) * np.stack([np.tile(lean, 4), lean - LEAN * (seen - typical(agent).mean)])
    before, after = softmax([leans, -leans], axis=0)[0]
    drop = (before - after).clip(min=0)  # with two actions the others keep their order, so K is 1
    np.testing.assert_allclose(scores("sarfa")["sarfa"], 2 * drop / (1 + drop), atol=1e-4)


def test_the_gradient_is_by_one_spread_of_each_feature(agent, scores):
    np.testing.assert_allclose(scores("gradient")["actor"], np.tile(LEAN * typical(agent).spread, (20, 1)), rtol=1e-5)


def test_integrated_gradients_are_weight_times_the_way_from_the_mean(agent, scores, seen):
    shares = np.sign(seen @ LEAN)[:, None] * LEAN * (seen - typical(agent).mean)
    np.testing.assert_allclose(scores("integrated-gradients")["bars"], shares, rtol=1e-3, atol=1e-6)


@pytest.mark.parametrize("keys", [{}, {"baseline": "background"}])
def test_the_lander_s_integrated_gradients_add_up_to_the_change_from_the_means(keys):
    def logits(features):
        weights = {name: tensor.double().numpy() for name, tensor in lander.network.state_dict().items()}
        hidden = ((features - weights["standardise.mean"]) / weights["standardise.spread"]).clip(-10, 10)
        for layer in ("deciding.0", "deciding.2"):
            hidden = np.tanh(hidden @ weights[f"{layer}.weight"].T + weights[f"{layer}.bias"])
        return hidden @ weights["actor.weight"].T + weights["actor.bias"]

    lander = agents.load("lunar-lander")
    recording = agents.record(lander, 0, 12)
    now = logits(np.array([step.observation for step in agents.replay(lander, recording, 0)]))
    at_the_means, at_zero = (logits(start)[now.argmax(axis=1)] for start in (typical(lander).mean, np.zeros(8)))
    bars = saliency.score(lander, recording, 0, 12, Explanation(explain="integrated-gradients", **keys).scoring)["bars"]
    np.testing.assert_allclose(bars.sum(axis=1), now.max(axis=1) - at_the_means, atol=1e-4)
    assert np.abs(at_the_means - at_zero).max() > 1


@pytest.mark.parametrize("kind", ["unrelated", "motion"])
def test_a_sham_has_the_real_bars_lengths_on_other_features(agent, seen, scores, kind):
    real, sham = scores("perturbation")["actor"], scores("sham", sham=kind)["actor"]
    np.testing.assert_allclose(np.sort(sham, axis=None), np.sort(real, axis=None), rtol=1e-4, atol=1e-7)
    if kind == "motion":
        changes = np.abs(np.diff(seen.reshape(-1, 4), axis=0)) / typical(agent).spread
        assert (sham[1:].argmax(axis=1) == changes.argmax(axis=1)).all()
    else:
        assert (real.argmax(axis=1) != sham.argmax(axis=1)).mean() > 0.25


def test_bars_stand_under_the_untouched_game_and_the_longest_is_the_highest_score(agent, recording, scores):
    found = scores("perturbation")
    shot = saliency.Shot(agent, recording, START, STOP, found)
    [picture] = frames(shot, Explanation(explain="perturbation", colour="#00ff00"), None, {30})
    assert np.array_equal(picture[:400], next(agents.replay(agent, recording, 30)).picture)
    lengths = (picture[422:506:24] == (0, 255, 0)).all(axis=2).sum(axis=1)
    assert (lengths[0], lengths.argmax()) == (0, found["actor"][30 - START].argmax())


@pytest.mark.parametrize("method", ["object", "grad-cam"])
def test_a_method_for_screens_says_what_to_use_instead(agent, method):
    assert "sees features; use" in Explanation(explain=method).problems(agent.spec)[0]


def test_the_tree_of_an_agent_that_reads_one_feature_asks_about_that_one(tmp_path):
    agent = balancer(tmp_path, weights=np.array([0, 0, 0, 1], np.float32))
    found = assess_features(agent, 1, None, 600, 0, False, None)
    assert found.by_depth[1].preferred.tree > 0.98
    assert {name for name, share in found.read.items() if share} == {"Pole turning speed"}


def test_quality_finds_the_real_scores_faithful_and_a_sham_less_so(agent):
    methods = {name: Explanation(explain=name) for name in ("perturbation", "sham")}
    findings, _ = check_methods(agent, methods, clips=4, steps=6, seed=0)
    real, sham = (findings.methods[name].advantage["random"] for name in methods)
    assert real.verdict == "yes" != sham.verdict


def test_observers_find_a_planted_hint_and_gain_nothing_from_a_sham(tmp_path):
    balancer(tmp_path)
    agents.add("shaky", tmp_path / "balancer.safetensors", tmp_path, settings={"epsilon": 0.6}, play=False)
    selection = agents.Selection(select="random", seconds=0.25, stability=0, lasts=0)
    conditions = {"plain": Explanation(), "sham": Explanation(explain="sham")}
    found = saliency.forecast_gains(agents.load("shaky", tmp_path), selection, conditions, games=40, seconds=4)
    assert found.conditions[0].low < 0.7  # the best that can be done, with 60% of random actions
    assert found.conditions[1].gain.low < 0 < found.planted.gain.value


def test_a_bar_for_each_feature_counts_as_a_map_and_other_bars_do_not(agent, switch_on):
    saliency.method("mine", legend="Mine")(lambda agent, step: saliency.FeatureBars(agent, step.observation))
    assert shows_map(agent, Explanation(explain="mine"))
    saliency.method("other", legend="Mine")(lambda agent, step: saliency.Bars({"Risk": 1}))
    assert not shows_map(agent, Explanation(explain="other"))


def test_a_tree_for_the_next_step_learns_what_was_taken_there_within_one_game():
    steps = np.arange(5)
    ahead = FeatureGames(steps[:, None], np.eye(5), steps * 0, steps + 10, np.isin(steps, (0, 3))).ahead()
    assert ahead.features.ravel().tolist() == [0, 1, 3]
    assert ahead.preferred.tolist() == ahead.taken.tolist() == [11, 12, 14]
    assert (ahead.chances.argmax(axis=1).tolist(), ahead.first.tolist()) == ([1, 2, 4], [True, False, True])


def test_a_step_ahead_the_tree_of_a_swinging_agent_tells_the_other_push(tmp_path):
    """Each push turns the pole's speed round, so the agent nearly always alternates."""
    agent = balancer(tmp_path, weights=np.array([0, 0, 0, 1], np.float32))
    now, ahead = (assess_features(agent, 1, None, 600, 0, each).surrogate for each in (False, True))
    seen = np.array([0, 0, 0, 0.2], np.float32)
    assert "right" in now.rule(seen).outcome and "left" in ahead.rule(seen).outcome
    assert ahead == fitted(agent, 1, steps=600, predicts="move")


def test_the_words_of_a_tree_on_features_are_true_of_the_steps_that_take_each_way(agent):
    features = np.zeros((300, 4), np.float32)
    features[:, 0], features[:, 1] = np.tile(np.arange(10), 30), np.arange(300) // 150
    moves = ((features[:, 0] >= 3) & (features[:, 0] < 7) & (features[:, 1] == 1)).astype(int)
    tree = grow_on_features(agent, FeatureGames(features, np.eye(2)[moves], moves, moves, moves == 2), 3, None)
    place, switch = (f"“{name}”" for name in agent.feature_names[:2])
    rule = tree.rule(np.array([3, 1, 0, 0], np.float32)).text
    assert f"{place} is between 3 and 7." in rule and f"{switch} is true." in rule
    asked = {tree.question(node)[0] for node in tree.nodes() if isinstance(node, Split)}
    assert asked == {f"Is {place} under 3?", f"Is {place} under 7?", f"Is {switch} false?"}


def test_a_key_in_pixels_and_a_check_that_raises_are_named(agent, switch_on):
    assert Explanation(explain="sarfa", stride=4).problems(agent.spec) == [
        "stride is in pixels, and this agent sees features"
    ]
    saliency.method("mine", legend="Mine", check=lambda spec: 1 / 0)(lambda agent, step: None)
    [problem] = Explanation(explain="mine").problems(agent.spec)
    assert "the check of the method 'mine' raised ZeroDivisionError" in problem


def seen_bars(agent, step):
    return FeatureBars(agent, step.observation)


def test_quality_s_default_list_has_just_the_plugins_that_score_each_feature(agent, switch_on, tmp_path, settings):
    for name, keys, code in [
        ("features", {"displays": [FeatureBars]}, seen_bars),
        ("risk", {"displays": [Bars]}, lambda agent, step: Bars({"Risk": 1})),
        ("failing", {"displays": [Bars]}, lambda agent, step: 1 / 0),
        ("glow", {"displays": [Heat]}, lambda agent, step: Heat([[1]], over="picture")),
        ("aimed", {"legend": "", "targets": {"actor": "Mine"}}, lambda agent, step: {"actor": Heat([[1]])}),
    ]:
        saliency.method(name, **{"legend": "Mine"} | keys)(code)
    settings.HOME, file = tmp_path, tmp_path / "mine.safetensors"
    save(agent, file)
    flags = ["--agent", file, "--clips", 2, "--steps", 2, "--out", tmp_path / "quality.html", "--json"]
    call_command("quality", *flags, stdout=(out := io.StringIO()))
    ours = {"perturbation", "sarfa", "gradient", "integrated-gradients", "surrogate", "sham", "motion-sham"}
    assert json.loads(out.getvalue())["methods"].keys() == ours | {"features"}


def test_quality_names_a_failing_map_and_a_chosen_method_without_one(agent, switch_on):
    saliency.method("mine", legend="Mine", displays=[Heat, FeatureBars])(lambda agent, step: 1 / 0)
    with pytest.raises(SaliencyError, match="ZeroDivisionError"):
        saliency.check_quality(agent, "mine", clips=2, steps=2)
    with pytest.raises(SaliencyError, match="a score for each feature, and 'action-values' has none"):
        saliency.check_quality(agent, "action-values", clips=2, steps=2)
    with pytest.raises(SaliencyError, match="short of a clip of 501"):  # CartPole is cut off at 500
        check_methods(agent, {"gradient": Explanation(explain="gradient")}, clips=2, steps=501, seed=0)


def test_a_sham_imitates_a_plugin_that_declares_only_bars_if_they_are_the_features(agent, scores, seen, switch_on):
    saliency.method("mine", legend="Mine", displays=[FeatureBars])(seen_bars)
    saliency.check_method("sham", agent, like="mine")
    sham = scores("sham", like="mine")["bars"]
    np.testing.assert_allclose(np.sort(np.abs(sham), axis=None), np.sort(np.abs(seen), axis=None), rtol=1e-5)
    saliency.method("risk", legend="Mine", displays=[Bars])(lambda agent, step: Bars({"Risk": 1}))
    for name in ("risk", "action-values", "surrogate"):
        assert Explanation(explain="sham", like=name).problems(agent.spec) == [
            f"a sham imitates a heat map, and {name} shows none"
        ]
    saliency.method("unsaid", legend="Mine")(lambda agent, step: Bars({"Risk": 1}))
    with pytest.raises(SaliencyError, match="the scores of features, and the method 'unsaid' gives none"):
        scores("sham", like="unsaid")


def test_too_few_feature_bars_and_values_that_are_no_chances_are_refused(agent, scores, tmp_path):
    with pytest.raises(SaliencyError, match="FeatureBars of 3 numbers, for 4 features"):
        FeatureBars(agent, [1, 2, 3])
    bold = balancer(tmp_path, weights=100 * LEAN)
    with pytest.raises(SaliencyError, match="values are no chances"):
        saliency.score(bold, agents.record(bold, 0, 5), 0, 5, Explanation(explain="goal-chances").scoring)


def test_playing_for_a_tree_reports_every_hundred_steps_and_the_last(agent):
    reports = []
    play_features(agent, 250, 0, progress=lambda *report: reports.append(report))
    assert reports == [(100, 250), (200, 250), (250, 250)]


def test_where_no_action_shows_what_if_takes_the_other_one(registering, tmp_path):
    catching.register()
    agent = stored_with_names(tmp_path, "catching")
    recording = agents.record(agent, 0, 2)
    shown = saliency.score(agent, recording, 0, 2, Explanation(explain="what-if").scoring)
    assert shown["labels_picture"][0] == f"What if: {agent.action_names[1 - recording.actions[0]]}"


def test_a_sham_of_a_clip_longer_than_the_agent_s_own_games_is_refused(recording, tmp_path):
    falling = balancer(tmp_path, weights=-LEAN)  # It watches the balancer, and by itself falls within a dozen steps.
    with pytest.raises(SaliencyError, match="needs another game of 40 steps"):
        saliency.score(falling, recording, 0, STOP, Explanation(explain="sham").scoring)
