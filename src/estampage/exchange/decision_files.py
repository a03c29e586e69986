"""The file in which people pass their decisions to each other."""

import re
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from estampage.errors import EstampageError
from estampage.messages import Message, tr

FORMAT = "Estampage decisions"
VERSION = 3


class _Closed(BaseModel):
    model_config = ConfigDict(extra="forbid")


class SharedScan(_Closed):
    label: str
    file: str
    sha256: str = Field(pattern="^[0-9a-f]{64}$")
    page: int = Field(ge=1, le=10**6)
    region_px: tuple[int, int, int, int] | None


class SharedFragment(_Closed):
    id: str = Field(min_length=1)
    scans: list[str]
    split_off: bool
    """A person made it, by a split. Otherwise it came with its first scan."""


class SharedDecision(_Closed):
    kind: str
    subject: str
    value: Any
    """None where the decision was withdrawn."""
    replaces: list[str] = []
    """The `uid` of each other step on the same subject that its collection has taken into account."""
    restored_by: str = ""
    """The `uid` of the undoing or redoing that brought it back into force."""


class SharedStep(_Closed):
    summary: str
    author: str
    at: str
    note: str
    decisions: list[SharedDecision]
    uid: str = ""
    template: str = ""
    values: dict[str, str | int | float] = {}
    reversal: Literal["", "undo", "redo"] = ""
    reverses: str = ""
    """The `uid` of the step that it undoes or redoes, whose `template` and `values` it has."""
    declines: bool = False
    """That step was somebody else's."""

    @property
    def message(self) -> Message:
        """Give the summary as a template. A file is a stranger's text, so slots may only name values."""
        plain = re.sub(r"\{(\w+)(:,)?\}", "", self.template)
        try:
            if self.template and not re.search("[{}]", plain) and self.template.format(**self.values):
                return Message(self.template, self.values)
        except (LookupError, ValueError):
            pass
        return Message("{text}", {"text": self.summary})


class DecisionFile(_Closed):
    format: str = FORMAT
    version: int = VERSION
    actions: list[SharedStep]
    scans: dict[str, SharedScan]
    """The scans that the decisions name, by key."""
    fragments: dict[str, SharedFragment] = {}
    """Likewise. Another collection finds them by their scans."""
    undone: list[str] = []
    """The `uid` of each step that was taken back."""


def read_decision_file(path: Path, document: dict[str, Any]) -> DecisionFile:
    """Check a document's layout. The values of its decisions are for their kinds to check."""
    if document.get("version") not in range(1, VERSION + 1):
        raise EstampageError(
            tr("{path} is from a newer Estampage. Upgrade Estampage to import it.", path=path)
        )
    try:
        return DecisionFile.model_validate(document)
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"]))
        raise EstampageError(
            tr("{path}: the entry {where} is missing or malformed.", path=path, where=where)
        ) from error
