import pytest

from studies.protocols.templates import create
from studies.studyfile.loading import load
from tests.kit import explanation


def shown(name, folder, version):
    file = create(name, folder)
    file.write_text(version + file.read_text())
    bundle = load(file)
    return [explanation(bundle, trials, cell) for trials in bundle.study.blocks for cell in bundle.study.cells()]


@pytest.mark.parametrize("name", ["iyer-2018-prediction", "iyer-2018-matching"])
@pytest.mark.parametrize("version", ["", "format: 1\n", "format: 2\n"])
def test_in_any_format_every_condition_marks_her_and_has_the_same_close_stills(name, version, tmp_path):
    explanations = shown(name, tmp_path / name, version)
    assert {(each.marks_player("ms_pacman"), each.still_gap) for each in explanations} == {(True, 0.25)}
