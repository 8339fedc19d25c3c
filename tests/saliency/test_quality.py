import re
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch import nn

from agents import Agent, add
from agents.networks import Network, Output, build_network
from agents.spec import AgentSpec, NetworkSpec, Preprocessing
from agents.storage import save
from saliency import Bars, Explanation, Heat, SaliencyError, Scores, check_quality, method
from saliency.quality import deletion
from saliency.quality.cells import on_cells
from saliency.quality.checking import check_methods, shows_map
from saliency.quality.findings import Advantage
from saliency.quality.measures import ClipMean, estimate, likeness
from saliency.quality.randomising import cascade, layers
from saliency.quality.report import page
from tests.support import public_data


def untrained(kind="a3c-gru", name="untrained"):
    torch.manual_seed(0)
    network = NetworkSpec(kind=kind, actions=6)
    spec = AgentSpec(game="pong", network=network, preprocessing=Preprocessing(size=80 if network.recurrent else 84))
    return Agent(name, spec, build_network(network).requires_grad_(False))


def cells_of(explanation, **arrays):
    scores = Scores(explanation.scoring, 0, {name: np.array([array]) for name, array in arrays.items()})
    return on_cells(scores, explanation, Preprocessing()).reshape(16, 16)


def test_the_default_grid_is_the_cells():
    grid = np.random.default_rng(0).random((16, 16))
    np.testing.assert_allclose(cells_of(Explanation(explain="perturbation"), actor=grid, stride=5), grid)


def test_pixels_are_averaged_around_each_centre():
    pixels = np.zeros((80, 80))
    pixels[13, 42], pixels[0, 0] = 50, 9  # rows 13 to 17 and columns 38 to 42; the corner cell has 3 by 3 pixels
    cells = cells_of(Explanation(explain="gradient"), actor=pixels, stride=1)
    assert (cells[3, 8], cells[0, 0], cells.sum()) == pytest.approx((2, 1, 3))


def test_objects_land_on_their_cells_through_the_crop():
    # The crop starts at screen row 35, and two screen pixels are one of the input.
    boxes = [(35 + 40, 100, 35 + 44, 102), (35 + 40, 98, 35 + 42, 112), (0, 0, 20, 160), (0, 0, 0, 0)]
    cells = cells_of(Explanation(explain="object"), boxes=boxes, actor=[-3, 1, 9, 0])
    assert (cells[4, 10], cells[4, 11], cells.sum()) == (3, 1, 4)


def test_likeness_is_the_correlation_of_what_is_drawn():
    first, second = np.random.default_rng(0).random((2, 3, 40))
    expected = np.mean([np.corrcoef(np.sqrt(a), np.sqrt(b))[0, 1] for a, b in zip(first, second, strict=True)])
    assert likeness(first, 1e-20 * second) == pytest.approx(expected)


def test_a_flat_map_is_like_nothing_and_two_flat_maps_are_left_out():
    peak, flat = [0.0, 4.0, 1.0], [0.1, 0.1, 0.1]
    assert likeness(np.array([peak, peak, flat]), np.array([peak, flat, flat])) == pytest.approx(0.5)
    assert likeness(np.zeros((2, 3)), np.array([flat, flat])) is None


def test_the_interval_is_students():
    found = estimate([1, 2, None, 3, 6])  # R: t.test(c(1, 2, 3, 6))$conf.int
    assert (found.mean, found.low, found.high) == pytest.approx((3, -0.4374349, 6.4374349))
    assert estimate([None, 2]) == ClipMean(mean=2, low=None, high=None)
    assert estimate([None]) is None


@pytest.mark.parametrize(
    ("leads", "verdict"), [([1.0, 1.1, 0.9], "yes"), ([1, -1, 1], "unclear"), ([1], "unclear"), ([-1, -1.1], "no")]
)
def test_a_lead_counts_only_if_both_intervals_are_above_zero(leads, verdict):
    assert Advantage(deletion=estimate([2.0, 2.1, 1.9]), insertion=estimate(leads)).verdict == verdict


@pytest.mark.parametrize(
    ("kind", "order"),
    [
        ("a3c-lstm", ["actor critic", "cell", "encoder.6", "encoder.4", "encoder.2", "encoder.0"]),
        ("nature-q", ["actor", "hidden", "encoder.4", "encoder.2", "encoder.0"]),
    ],
)
def test_randomisation_takes_one_more_layer_at_a_time_from_the_output(kind, order):
    agent = untrained(kind)
    weights = [each.network.state_dict() for each in [agent, *cascade(agent, 0)]]
    changed = [{key.rsplit(".", 1)[0] for key in a if not a[key].equal(b[key])} for a, b in pairwise(weights)]
    assert changed == [set(names.split()) for names in order]
    assert len(layers(agent.network)) == len(order)
    assert agent.fingerprint == untrained(kind).fingerprint
    assert [each.fingerprint for each in cascade(agent, 0)] == [each.fingerprint for each in cascade(agent, 0)]


class OnePixel(Network):
    """Its odds are 3 to 1 and its value 2 while pixel (20, 50) is lit, and even and 0 otherwise."""

    encoder = nn.Identity()

    def decide(self, features, state):
        lit = features[:, 0, 20, 50]
        return Output(torch.stack([lit * np.log(3), 0 * lit], dim=1), 2 * lit, state)


def one_pixel_case():
    observation = np.zeros((1, 80, 80), np.float32)
    observation[0, 20, 50] = observation[0, 70, 5] = 1
    step = SimpleNamespace(observation=observation, state=torch.zeros(1, 0))
    return Agent("one", untrained().spec, OnePixel()), step, np.random.default_rng(0)


@pytest.mark.parametrize(("target", "change"), [("actor", 0.25), ("critic", 2)])
def test_curves_move_when_the_deciding_cell_is_reached(target, change):
    agent, step, rng = one_pixel_case()
    importance = np.zeros((16, 16))
    importance[0, :2], importance[4, 10] = 2, 1  # the deciding cell is third
    assert deletion.counts(256) == [0, 1, 2, 4, 8, 16, 32, 64, 128, 256]
    expected = change * np.array([[0] * 3 + [1] * 7, [1] * 3 + [0] * 7])
    found = deletion.curves(agent, step, importance.ravel(), target, rng)
    np.testing.assert_allclose(found, expected, atol=1e-6)
    never = change * np.array([[0] * 9 + [1], [1] * 9 + [0]])
    np.testing.assert_allclose(deletion.advantage(found, never), [change * 6 / 8] * 2, atol=1e-6)


def test_baselines_follow_their_chances():
    agent, step, rng = one_pixel_case()
    found = deletion.baselines(agent, [step] * 60, "critic", rng)
    np.testing.assert_allclose(found["random"][0] / 2, np.array(deletion.counts(256)) / 256, atol=0.1)
    np.testing.assert_allclose(found["sprites"][0] / 2, [0, 0.5] + [1] * 8, atol=0.1)


def test_an_agent_that_ignores_the_screen_gets_a_report_and_its_name_stays_text():
    agent = untrained(name="<script>x</script>")
    agent.network.encoder[0].weight.zero_()
    findings, pictures = check_methods(agent, {"gradient": Explanation(explain="gradient")}, clips=2, steps=2, seed=5)
    found = findings.methods["gradient"]
    assert (found.flat_share, found.next_step, found.steady, found.untrained.mean) == (1, None, "unclear", 0)
    html = page(findings, pictures)
    assert "&lt;script&gt;x" in html and "<script" not in html
    assert not re.search(r"\bnan\b", re.sub(r'"data:.*?"', "", html))


def test_the_checks_run_from_python_and_show_as_a_table(tmp_path):
    findings = check_quality(untrained(), "gradient", clips=2, steps=2, out=tmp_path / "quality.html")
    verdict = findings.methods["gradient"].advantage["random"].verdict
    assert findings.verdicts["gradient"]["beats random"] == verdict
    assert f"<td>{verdict}</td>" in findings._repr_html_()
    assert "gradient" in (tmp_path / "quality.html").read_text()


@pytest.mark.parametrize("keys", [[], [{}], [{"explain": "gradient", "target": "both"}]])
def test_methods_need_one_target(keys):
    with pytest.raises(SaliencyError, match="all explain the actor"):
        check_methods(untrained(), {str(each): Explanation(**each) for each in keys}, clips=2, steps=2, seed=0)


def test_the_command_tells_a_real_map_from_a_placebo(cli, tmp_path):
    agent = add("pong-public", public_data("checkpoints/pong-80M.tar"), tmp_path, game="pong", play=False).card.path
    out, methods = tmp_path / "report.html", ["--method", "perturbation", "--method", "motion-sham"]
    found = cli.json("quality", "--agent", agent, *methods, "--clips", 3, "--steps", 6, "--out", out)
    real, placebo = found["methods"].values()
    assert [each["mean"] for each in placebo["randomised"].values()] == pytest.approx([1] * 6)
    assert (placebo["needs_weights"], real["randomised"]["conv 1"]["mean"] < 0.95) == ("no", True)
    assert real["advantage"]["random"]["deletion"]["mean"] > 0.01
    assert real["agreement"]["motion-sham"] == pytest.approx(placebo["agreement"]["perturbation"])
    assert real["next_step"]["mean"] > real["other_clip"]["mean"]
    html = out.read_text("utf-8")
    assert f"<td>{real['next_step']['mean']:.2f} <small>" in html
    assert {link[:11] for link in re.findall(r'(?:src|href)="(.*?)"', html)} == {"data:image/"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method", "gradiant"], "Did you mean gradient?"),
        (["--method", "sarfa", "--target", "critic"], "target has no effect on sarfa"),
        (["--method", "gradient", "--stride", "3"], "--stride has no effect on gradient"),
        (["--target", "critic"], "needs a critic"),
    ],
)
def test_bad_input_is_named_and_leaves_no_file(cli, tmp_path, options, message):
    save(untrained("nature-q"), agent := tmp_path / "q.safetensors")
    assert message in cli.refusal("quality", "--agent", agent, "--out", tmp_path / "out" / "report.html", *options)
    assert not list(tmp_path.glob("out/*"))


def test_a_map_over_the_picture_lands_on_its_cells_through_the_crop(switch_on):
    method("mine", legend="Mine")(lambda agent, step: None)
    screen = np.zeros((210, 160))
    screen[:30], screen[35 + 36 : 35 + 46, 96:106] = 9, 1  # above the crop, and the input's rows 18 to 22
    cells = cells_of(Explanation(explain="mine"), heat_over_picture=screen)
    assert np.unravel_index(cells.argmax(), cells.shape) == (4, 10)
    assert cells.sum() == pytest.approx(1, abs=0.02) and cells.max() > 0.8


@pytest.mark.parametrize(("display", "shown"), [(Heat([[1]]), True), (Bars({"a": 1}), False)])
@pytest.mark.parametrize("declared", [True, False])
def test_only_a_method_with_a_map_is_checked_whether_it_declares_that_or_not(display, shown, declared, switch_on):
    method("mine", legend="Mine", displays=[type(display)] * declared)(lambda agent, step: display)
    assert shows_map(untrained(), Explanation(explain="mine")) == shown


def test_a_map_under_the_name_of_its_target_is_checked(switch_on):
    method("mine", targets={"actor": "Mine"})(lambda agent, step: {"actor": Heat([[1]])})
    assert shows_map(untrained(), Explanation(explain="mine"))


def test_a_chosen_method_without_a_map_is_refused():
    with pytest.raises(SaliencyError, match="need a map, and the method 'action-values' shows none"):
        cells_of(Explanation(explain="action-values"), bars=[1.0], labels_bars=["Up"])
