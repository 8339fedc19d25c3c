"""A slip is marked on its own line, and its fix gives back the file that was meant."""

import pytest

from studies.protocols.templates import templates
from studies.studyfile import InvalidStudy, check, load, yamltext
from studies.studyfile.checks.doubts import doubts
from tests import kit

STUDY = """\
slug: pilot
title: "A pilot"
participants: 120  # 60 each
conditions:
  assign: between
  levels:
    plain:
    saliency: {explain: perturbation}
clips:
  main: {agent: breakout, count: 6, seconds: 2.5}
flow:
  - consent: consent.md
  - page: consent.md
  - trials:
      task: predict-action
      clips: main
  - survey:
      questions:
        - {name: sure, ask: "Well, are you sure?", options: [Yes, No], optional: true}
analysis:
  compare: [[saliency, plain]]
  smallest_effect: 0.10
"""


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    (folder / "consent.md").write_text("May we?")
    return folder / "study.yaml"


def mistakes(source, file, **options):
    with pytest.raises(InvalidStudy) as caught:
        check(source, file, **options)
    return caught.value.mistakes


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("plain:", "plain", "colon is missing. Write `plain:`"),
        ("saliency: {", "saliency {", "colon is missing"),
        ("flow:", "flow", "colon is missing"),
        ("clips: main", "clips main", "colon is missing"),
        ("count: 6", "count 6", "colon is missing"),
        ("participants: 120", "participants:120", "after the colon. Write `participants: 120"),
        ("explain: pert", "explain:pert", "after the colon"),
        ("perturbation}", "perturbation", "closing } is missing"),
        ("plain]]", "plain]", "closing ] is missing"),
        ("No],", "No,", "closing ] is missing"),
        ("2.5}", "2.5}}", "one } too many"),
        ("breakout,", "breakout", "comma is missing"),
        ('pilot"', "pilot", 'quote " is not closed'),
        ('sure?"', "sure?", 'quote " is not closed'),
        ('"Well, are you sure?"', "Well, are you sure?", "text with a comma in quotes"),
        ("- page:", "-page:", "after the dash"),
        ("- consent:", "-consent:", "after the dash"),
        ("  - page:", "   - page:", "with 2 spaces, not 3"),
        ("  - page:", "- page:", "with 2 spaces, not 0"),
        ("  - consent:", " - consent:", "with 2 spaces, not 1"),
        ("  assign:", "   assign:", "with 2 spaces, not 3"),
        ("    saliency:", "      saliency:", "with 4 spaces, not 6"),
        ("    saliency:", "  saliency:", "with 4 spaces, not 2"),
        ("      clips: main", "    clips: main", "with 6 spaces, not 4"),
        ("  smallest", "smallest", "with 2 spaces, not 0"),
        ("participants:", " participants:", "with no space, not 1"),
        ("[[saliency, plain]]", "[saliency, plain]", "Write `compare: [[saliency, plain]]`"),
        ("slug: ", "slug:\xa0", "no-break or other special space where YAML needs a plain one. Write `slug: pilot`"),
        ("title: ", "title:\xa0", "no-break"),
        ("assign: ", "assign:\u202f", "no-break"),
        ("task: ", "task:\u3000", "no-break"),
        ("explain: ", "explain:\xa0", "no-break"),
        ("breakout, ", "breakout,\xa0", "no-break"),
        ("- page", "-\xa0page", "no-break"),
        ("  assign", "\xa0\xa0assign", "no-break"),
        ("title: ", "title\uff1a", "a plain colon"),
        ("0.10", "0,10", "Write `smallest_effect: 0.10`"),
        ("2.5", "2,5", "a point, not a comma"),
    ],
)
def test_a_slip_is_marked_where_it_is_with_its_fix(file, right, wrong, words):
    line = STUDY[: STUDY.index(right)].count("\n")
    [mistake] = mistakes(STUDY.replace(right, wrong, 1), file)
    assert (mistake.line, mistake.fix) == (line + 1, STUDY.split("\n")[line])
    assert words in mistake.message


def test_several_slips_and_what_they_hide_are_listed_at_once(file):
    source = STUDY.replace(" plain:", " plain").replace("- page", "-page").replace("breakout", "brekout")
    assert [mistake.line for mistake in mistakes(source, file)] == [7, 10, 13]


def test_no_break_spaces_from_a_web_page_are_all_marked_and_those_in_a_text_stay(file):
    meant = STUDY.replace('"A pilot"', "Un essai\xa0?").replace("you sure", "you:\xa0sure")
    assert check(meant, file).title == "Un essai\xa0?"
    pasted = meant.replace("\n  ", "\n\xa0\xa0").replace("title: ", "title:\xa0")
    pairs = enumerate(zip(meant.split("\n"), pasted.split("\n"), strict=True), 1)
    assert [(one.line, one.fix) for one in mistakes(pasted, file)] == [
        (n, old) for n, (old, new) in pairs if old != new
    ]


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("smallest_effect: 0.10", 'labels: {plain: "No\\nmap"}', "plain: 'No\\nmap' holds a line break"),
        ("smallest_effect: 0.10", "labels:\n    plain: |\n      No\n      map", "Write it on one line"),
        ("120 ", "{count: 120, codes: {completed: C1 A2}} ", "'C1 A2' cannot be a code"),
    ],
)
def test_a_text_that_does_not_fit_is_explained_in_words(file, right, wrong, words):
    [mistake] = mistakes(STUDY.replace(right, wrong), file)
    assert words in mistake.message and "pattern" not in mistake.message


def test_a_key_of_another_kind_of_clip_set_is_named_as_such(file):
    source = STUDY.replace("count: 6, seconds: 2.5", "table: clips.csv")
    assert "`agent` does not go together with `table`" in mistakes(source, file)[0].message


@pytest.mark.parametrize(
    ("right", "wrong", "meant"),
    [
        ('"A pilot"', "Study #2", "Study #2"),
        ("[Yes, No]", "[Yes, a lot, No, not at all]", ["Yes, a lot", "No, not at all"]),
        ("[Yes, No]", "[0,5, 1,25]", ["0,5", "1,25"]),
    ],
)
def test_valid_text_that_means_something_else_gets_a_warning(file, right, wrong, meant):
    source = STUDY.replace(right, wrong)
    [doubt] = doubts(source)
    assert f"line {doubt.line}: {doubt.message}" in check(source, file).warnings
    data = yamltext.parse(source.replace(source.split("\n")[doubt.line - 1], doubt.fix)).data
    assert meant in (data["title"], data["flow"][3]["survey"]["questions"][0]["options"])


def test_no_template_is_doubted():
    sources = [(one.folder / "study.yaml").read_text(encoding="utf-8") for one in templates().values()]
    assert [doubt for source in (STUDY, *sources) for doubt in doubts(source)] == []


def test_unsaved_pages_and_surveys_are_checked_in_place_of_the_saved_ones(file):
    assert "consent" in mistakes(STUDY, file, unsaved={"consent.md": ""})[0].message
    source = STUDY.replace("- page: consent.md", "- survey: new.yaml")
    [slip] = mistakes(source, file, unsaved={"new.yaml": "title: A\nquestions\n  - {name: a, ask: A, type: text}\n"})
    assert (slip.file, slip.line, slip.fix) == ("new.yaml", 2, "questions:")


@pytest.mark.parametrize("own", [{"reason": {"optional": True}}, {"confidence": {"optional": True, "colour": "red"}}])
def test_several_mistakes_under_one_key_are_not_blamed_on_its_indentation(tmp_path, own):
    with pytest.raises(InvalidStudy, match="there is no key 'optional'") as caught:
        load(kit.write_study(tmp_path, items=0, flow=[{"trials": kit.TRIALS | own}]))
    assert "indented" not in str(caught.value)
