"""The builder's changes reach the text, and leave the rest of it alone."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from studies.studyfile.rewriting import rewrite
from studies.studyfile.yamltext import parse

SOURCE = """\
# A pilot
title: 'Study #1'   # ask Kim

participants: 120  # 60 each
conditions:
    levels:  # two so far
        plain:
        saliency: {explain: perturbation}  # the map
flow:
- consent: consent.md
# the practice
- trials: &block
    clips: warmup  # short
    ask: |
      What # next?

- survey:
    questions: [
      {name: a, ask: A},  # first
      {name: b, ask: B}]
-
  trials: *block
# the end
"""


def changed(change):
    change(data := parse(SOURCE).data)
    return rewrite(SOURCE, data)


@pytest.mark.parametrize(
    ("change", "old", "new"),
    [
        (lambda d: None, "", ""),
        (lambda d: d.update(participants="90"), "120", "90"),
        (lambda d: d.update(participants={"count": "90", "seed": "1"}), "120", "{count: 90, seed: 1}"),
        (lambda d: d.update(title="Yes: no, #2"), "'Study #1'", '"Yes: no, #2"'),
        (lambda d: d["conditions"]["levels"].update(sham=None), "map\n", "map\n        sham:\n"),
        (lambda d: d["conditions"]["levels"]["saliency"].update(stride="3"), "tion}", "tion, stride: 3}"),
        (lambda d: d["conditions"]["levels"].pop("plain"), "        plain:\n", ""),
        (lambda d: d["flow"][0].update(only=["plain"]), "consent.md\n", "consent.md\n  only: [plain]\n"),
        (lambda d: d["flow"].insert(1, {"page": "a.md"}), "consent.md\n", "consent.md\n- page: a.md\n"),
    ],
)
def test_only_the_lines_of_what_changed_are_written_anew(change, old, new):
    assert changed(change) == SOURCE.replace(old, new, 1)


def test_a_step_that_is_moved_takes_its_comments_along():
    text = changed(lambda data: data["flow"].insert(0, data["flow"].pop(1)))
    assert "flow:\n# the practice\n- trials: &block\n    clips: warmup  # short\n" in text
    assert sorted(text.split("\n")) == sorted(SOURCE.split("\n"))


def test_an_alias_is_written_out_when_its_anchor_changes():
    def change(data):
        data["flow"][1]["trials"] = data["flow"][1]["trials"] | {"clips": "main"}

    assert [step["trials"]["clips"] for step in parse(changed(change)).data["flow"][1::2]] == ["main", "warmup"]


WORDS = st.text(st.sampled_from([*"a1 :#-,[{'\"\\\n?*é\x85\u2028"]), max_size=5) | st.sampled_from(["null", "~"])
VALUES = st.recursive(st.none() | WORDS, lambda v: st.lists(v, max_size=3) | st.dictionaries(WORDS, v, max_size=3))


@settings(max_examples=80, derandomize=True, deadline=None)
@given(st.sampled_from([path for path in parse(SOURCE).lines if path]), VALUES)
def test_any_value_can_stand_anywhere_and_no_comment_outside_it_is_lost(path, value):
    holder = data = parse(SOURCE.replace("*block", "{}")).data
    for step in path[:-1]:
        holder = holder[step]
    holder[path[-1]] = value
    text = rewrite(SOURCE, data)
    assert parse(text).data == data
    assert all(comment in text for comment in ("# A pilot", "# ask Kim", "# 60 each", "# the practice", "# the end"))


def test_an_empty_mapping_is_filled_below_its_comment():
    assert rewrite("# A pilot\n{}\n", {"title": "One"}) == "# A pilot\ntitle: One\n"
