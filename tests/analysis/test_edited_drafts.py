"""A new report never loses what someone wrote into the drafts of the last."""

from analysis import analyze_export
from tests.analysis.exports import answers, write_export


def test_an_edited_draft_is_kept_under_another_name_and_the_others_are_replaced(tmp_path):
    analyze_export(write_export(tmp_path / "a", answers(people=3, items=2)), out := tmp_path / "report")
    draft = out / "method/method.md"
    draft.write_text("Approved by our ethics committee.")
    analyze_export(write_export(tmp_path / "b", answers(people=4, items=2)), out)
    [kept] = out.rglob("*-edited-*")
    assert kept.read_text() == "Approved by our ethics committee."
    assert "Of 8 who started" in draft.read_text(encoding="utf-8")
