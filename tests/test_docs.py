"""The manual's examples and links."""

import re
from pathlib import Path

from ruamel.yaml import YAML

from studies.protocols.templates import create, templates
from studies.studyfile import load
from tests.support import PAGES, ROOT


def test_the_examples_of_the_study_file_are_valid(tmp_path):
    file, yaml = create("predict-action", tmp_path / "study"), YAML()
    pages = ROOT / "docs/guides/designing/study-file.md", ROOT / "docs/guides/designing/parts.md"
    examples = re.findall(r"(?s)```yaml\n(.*?)```", "".join(page.read_text(encoding="utf-8") for page in pages))
    whole = dict(yaml.load(examples[0])) | {"analysis": None}
    for example in examples:
        yaml.dump(whole | dict(yaml.load(example)), file)
        assert load(file).outline().blocks


def test_the_examples_of_questions_are_valid(tmp_path):
    file, yaml = create("predict-action", tmp_path / "study"), YAML()
    *examples, survey = re.findall(
        r"(?s)```yaml\n(.*?)```", (ROOT / "docs/guides/designing/questions.md").read_text(encoding="utf-8")
    )
    file.with_name("view.yaml").write_text(survey, encoding="utf-8")
    whole, outlines = dict(yaml.load(file)) | {"analysis": None}, []
    for example in examples:
        yaml.dump(whole | dict(yaml.load(example)), file)
        outlines.append(load(file).outline())
    assert "objects_score_total" in outlines[0].measures
    assert [scale.name for scale in outlines[1].scales] == ["liking", "workload"]


def test_every_link_to_a_heading_finds_it():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    links = [
        (page.name, file, anchor, page.parent / (file or page.name))
        for page in [*PAGES, *ROOT.glob("docs/extending/*.md")]
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", page.read_text(encoding="utf-8"))
    ]
    assert links and [link for *link, target in links if link[2] not in anchors(target)] == []


def test_the_first_page_names_every_template():
    page = (ROOT / "docs/index.md").read_text(encoding="utf-8")
    assert [name for name in templates() if f"`{name}`" not in page] == []


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    links = {
        (page.name, (page.parent / target).resolve())
        for page in [*PAGES, *ROOT.glob("docs/extending/*.md")]
        for prose in [re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"))]
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    }
    assert [(name, Path(target).name) for name, target in links if not target.exists()] == []
    assert set(ROOT.glob("docs/**/*.md")) <= {target for name, target in links if name == "README.md"}
