"""The forms for rules, for advice, and for what a part inherits."""

import re

import pytest

from studies.studyfile import read
from tests import kit
from tests.studies.test_branches import ELO, FILES, GRID, PLAYS, WHY, survey


def test_a_rule_offers_only_earlier_answers_with_the_tests_that_suit_them(forms, owner):
    steps = [survey(PLAYS, ELO, GRID, suffix="before"), {"trials": kit.TRIALS}, {"page": "page.md"}, survey(WHY)]
    owner.draft(flow=steps, files=FILES)
    assert "Say what the answer must be" in forms.do("add", "flow/2/if")
    words = forms.do("rename", "flow/2/if/0", "good_before")
    menu = forms.html.partition('id="name-flow/2/if/0"')[2].partition("</select>")[0]
    names = ["main_accuracy", "trust_before", "bad_before", "good_before", "elo_before", "plays_before"]
    assert [option.partition('"')[0] for option in menu.split('<option value="')[1:]] == names
    assert "5: Strongly agree" in words and "It was at least" not in words
    assert "No mistakes" in forms.do("tick", "flow/2/if/0/one_of", "5")
    assert forms.data()["flow"][2]["if"] == {"good_before": {"one_of": ["5"]}}
    forms.do("remove", "flow/2/if/0")
    assert forms.data()["flow"][2] == {"page": "page.md"}


def test_a_part_can_do_without_what_its_block_has(forms, owner):
    parts = [{"questions": [PLAYS]}, {"task": True}]
    owner.draft(flow=[{"trials": kit.TRIALS | {"condition": "plain", "time_limit": 9, "parts": parts}}])
    assert "As in the block: plain" in forms.open("flow/0")
    forms.do("clear", "flow/0/trials/parts/1/condition")
    assert "No mistakes" in forms.do("clear", "flow/0/trials/parts/1/time_limit")
    assert [(part.condition, part.time_limit) for part in read(forms.text()).blocks[0].all_parts] == [
        ("plain", 9),
        (None, None),
    ]
    forms.do("remove", "flow/0/trials/parts/1/time_limit")
    assert read(forms.text()).blocks[0].main.time_limit == 9


def test_one_menu_turns_the_advice_of_a_block_on_and_off(forms, owner):
    owner.draft()
    forms.open("flow/1")
    assert '<option value="" selected>This block has no advice' in forms.html
    forms.do("set", "flow/1/trials/advice/when", "after")
    forms.do("set", "flow/1/trials/advice/right", "0,75")
    assert forms.data()["flow"][1]["trials"]["advice"] == {"when": "after", "right": "0.75"}
    forms.do("set", "flow/1/trials/advice/when", "")
    assert forms.data()["flow"][1]["trials"] == kit.TRIALS


def test_what_if_offers_the_actions_of_the_agent_and_the_choice_among_them(forms, owner):
    clips = {"main": {"agent": "breakout", "select": "episode", "count": 2}}
    levels = {"levels": {"plain": None, "why": {"explain": "what-if"}}}
    owner.draft(items=0, conditions=levels, clips=clips, flow=[{"trials": {"task": "rate-clip", "clips": "main"}}])
    assert "Let people ask “Why not?” of each action" in forms.open("conditions")
    assert forms.offered("conditions/0/levels/1/action") == ["asked", "noop", "fire", "right", "left"]


def test_the_rounds_of_a_curve_follow_the_flow_in_whatever_order_they_are_ticked(forms, owner):
    owner.draft(flow=[{"trials": kit.TRIALS | {"name": name}} for name in ("first", "second")])
    for address in ("clips/0/split", "analysis/curve"):
        forms.do("tick", address, "second")
        forms.do("tick", address, "first")
    assert "No mistakes" in forms.open()
    assert forms.data()["analysis"]["curve"] == ["first", "second"]
    forms.do("untick", "analysis/curve", "first")
    assert forms.data()["analysis"]["curve"] == ["second"]


def names_offered(forms, address):
    [menu] = re.findall(f'(?s)<select id="name-{address}".*?</select>', forms.html)
    return re.findall('value="([^"]+)"', menu)


MARKED = {"name": "side", "ask": "Side?", "options": ["l", "r"]}


@pytest.mark.parametrize(
    ("keys", "names"),
    [
        (
            {"flow": [{"trials": kit.TRIALS | {"questions": [MARKED | {"answer": "l"}]}}]},
            {"main_accuracy", "side_correct_total"},
        ),
        (
            {"flow": [{"trials": kit.TRIALS | {"questions": [MARKED | {"points": {"l": 2}}]}}]},
            {"main_accuracy", "side_score_total"},
        ),
        ({"flow": [survey(MARKED | {"points": {"l": 2}})]}, {"side", "side_score"}),
        (
            {
                "items": 0,
                "clips": {},
                "conditions": {"assign": "within", "levels": {"plain": None, "At-once": None}},
                "flow": [{"rounds": [survey(PLAYS)]}],
            },
            {"plays_plain", "plays_At-once"},
        ),
    ],
)
def test_a_rule_offers_marks_totals_and_each_round_s_answer_by_names_that_the_study_accepts(forms, owner, keys, names):
    owner.draft(**keys | {"flow": [*keys["flow"], {"page": "page.md"}]})
    forms.do("add", "flow/1/if")
    assert set(names_offered(forms, "flow/1/if/0")) == names
    forms.do("set", "flow/1/if/0/answered", "true")
    for name in names:
        assert "No mistakes" in forms.do("rename", "flow/1/if/0", name)


def test_the_report_can_relabel_levels_factors_and_outcomes(forms, owner):
    owner.draft(conditions=kit.STUDY["conditions"] | {"name": "map"})
    forms.do("add", "analysis/labels")
    assert {"plain", "saliency", "map", "correct"} <= set(names_offered(forms, "analysis/labels/0"))
