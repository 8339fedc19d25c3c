"""A study's files as one person has them: the saved ones, and over those what they have typed."""

import copy
from contextlib import suppress
from functools import cached_property
from typing import Annotated, Any

from pydantic import BaseModel, Field, StringConstraints

from analysis.design import Design
from studies.console.builder.nodes import Node
from studies.errors import StudyError
from studies.models import Study
from studies.services import drafts, folders
from studies.studyfile import Bundle, Mistake, spelling, survey_files, yamltext
from studies.studyfile.loading import FILE_NAME, MAX_TEXT_BYTES
from studies.studyfile.rewriting import rewrite


class Typed(BaseModel):
    text: Annotated[str, StringConstraints(max_length=MAX_TEXT_BYTES)]
    version: str  # of the saved file that it started from

    @property
    def changed(self) -> bool:
        return folders.version(self.text) != self.version


class Edit(BaseModel):
    """What a field or a button of the forms asks for. Its place is one in the files that it is sent with."""

    action: str
    address: str  # of a node
    value: Annotated[str, StringConstraints(strip_whitespace=True)] = ""
    row: int = 0  # in the grid of own files, as is the column
    column: int = 0
    uploaded: list[str] = Field([], max_length=folders.MAX_FILES)


class Included(dict[str, Any]):
    """A survey that stands in a file of its own."""

    file: str


class WorkingCopy:
    """What it finds out is kept, so a copy whose files have been written to is replaced by `afresh`."""

    def __init__(
        self, study: Study, files: dict[str, Typed], aside: dict[str, str] | None = None, *, find_slips: bool = True
    ) -> None:
        """`aside` has the keys that a change of kind took out of the study file, as YAML."""
        self.study, self.files, self._find_slips = study, dict(files), find_slips
        self.aside = dict(aside or {})

    def copy(self) -> "WorkingCopy":
        return WorkingCopy(self.study, self.files, self.aside, find_slips=self._find_slips)

    def afresh(self) -> "WorkingCopy":
        """What has not been changed here is read again, since a colleague may have saved it."""
        changed = {name: file for name, file in self.files.items() if file.changed}
        return WorkingCopy(self.study, changed, self.aside, find_slips=self._find_slips)

    def open(self, name: str) -> Typed:
        if name not in self.files:
            saved = folders.read(self.study, name)
            self.files[name] = Typed(text=saved, version=folders.version(saved))
        return self.files[name]

    def write(self, name: str, text: str) -> None:
        if len(text.encode()) > MAX_TEXT_BYTES:
            raise StudyError(f"{name} would be larger than {MAX_TEXT_BYTES // 1000:,} kB")
        self.files[name] = Typed(text=text, version=self.open(name).version)

    @property
    def unsaved(self) -> dict[str, str]:
        return {name: file.text for name, file in self.files.items() if file.changed}

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*(file.name for file in folders.listing(self.study)), *self.unsaved]))

    @cached_property
    def top(self) -> Node | None:
        """The study file with its surveys put in, unless it cannot be read."""
        try:
            data = yamltext.parse(self.open(FILE_NAME).text).data
        except StudyError:
            return None
        survey_files.include(data, lambda _, name: yamltext.Document(self._survey(name)))
        return Node(data) if isinstance(data, dict) else None

    def store(self, data: dict[str, Any]) -> None:
        """Writes the data of `top`, changed, into the files that it came from."""

        def apart(value: Any) -> Any:
            if isinstance(value, Included):
                if repr(dict(value)) != repr(before.get(value.file)):
                    self.write(value.file, rewrite(self.open(value.file).text, dict(value)))
                return value.file
            if isinstance(value, dict):
                return {key: apart(each) for key, each in value.items()}
            return [*map(apart, value)] if isinstance(value, list) else value

        included = (node.written for node in (self.top.walk() if self.top else ()))
        before = {survey.file: dict(survey) for survey in included if isinstance(survey, Included)}
        self.write(FILE_NAME, rewrite(self.open(FILE_NAME).text, apart(data)))
        del self.top

    @property
    def bundle(self) -> Bundle | None:
        return self._checked if isinstance(self._checked, Bundle) else None

    @property
    def mistakes(self) -> list[Mistake]:
        return [] if isinstance(self._checked, Bundle) else self._checked

    @cached_property
    def unplanned(self) -> Bundle | None:
        """The study, if nothing is wrong with it but perhaps its plan."""
        if self.bundle or not self.top or any(mistake.path[:1] != ("analysis",) for mistake in self.mistakes):
            return self.bundle
        data = copy.copy(self.top.value)
        data.pop("analysis", None)
        with suppress(StudyError):
            return drafts.checked(self.study, "\n".join(spelling.block(data)), self.unsaved, find_slips=False)
        return None

    @cached_property
    def design(self) -> Design | None:
        return self.unplanned.outline() if self.unplanned else None

    @cached_property
    def _checked(self) -> Bundle | list[Mistake]:
        try:
            slips = self._find_slips or self.top is None
            return drafts.checked(self.study, self.open(FILE_NAME).text, self.unsaved, find_slips=slips)
        except StudyError as error:
            return [mistake.in_file(FILE_NAME) for mistake in error.mistakes]

    def _survey(self, name: str) -> Any:
        with suppress(StudyError):
            if isinstance(data := yamltext.parse(self.open(name).text).data, dict):
                survey = Included(data)
                survey.file = name
                return survey
        return name
