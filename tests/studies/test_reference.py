import jsonschema
import pytest
from ruamel.yaml import YAML

from studies.protocols.templates import templates
from studies.studyfile.reference import json_schema, reference_page
from tests.support import ROOT


def test_the_reference_page_is_the_one_that_the_model_gives():
    assert (ROOT / "docs/reference/keys.md").read_text(encoding="utf-8").strip() == reference_page()


@pytest.mark.parametrize("template", templates().values(), ids=templates())
def test_the_json_schema_accepts_every_template_and_refuses_a_misspelt_key(template):
    study = YAML(typ="safe").load(template.folder / "study.yaml")
    jsonschema.validate(study, json_schema())
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(study | {"flow": [{"pgae": "a.md"}]}, json_schema())
