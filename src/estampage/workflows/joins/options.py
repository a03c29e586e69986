"""What a join search is asked to do."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from estampage.errors import EstampageError
from estampage.joins.paper.isn import patch_size_px
from estampage.joins.paper.search import PaperSettings
from estampage.joins.search import SearchSettings
from estampage.messages import tr

MAX_TOP = 1000
MAX_EEM_LIMIT_MM = 10


@dataclass(frozen=True)
class JoinOptions:
    """All that a search's result depends on, apart from the collection, the models and a chosen fragment."""

    settings: SearchSettings = field(default_factory=SearchSettings)
    book: str = ""
    limits: dict[str, str] = field(default_factory=dict)
    loops: bool = True
    paper: PaperSettings | None = None

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "JoinOptions":
        return cls(
            SearchSettings(**stored["settings"]),
            stored["book"],
            stored["limits"],
            stored["loops"],
            stored["paper"] and PaperSettings(**stored["paper"]),
        )

    @property
    def is_paper(self) -> bool:
        """Whether pairs are ranked as in the paper: by ISN alone, among those that EEM lets through."""
        return self.paper is not None

    def settings_for(self, medium: str) -> SearchSettings:
        """Nobody lays a piece upright for a photograph."""
        return replace(self.settings, any_rotation=True) if medium == "photograph" else self.settings


def method_options(
    method: Literal["learned", "eem"],
    any_rotation: bool,
    top: int,
    equal_pixel: bool,
    eem_limit_mm: float | None,
    isn: Path | str | None,
) -> JoinOptions:
    """The options of a search of everything. Raises `EstampageError` if they make no sense."""
    if method not in ("learned", "eem"):
        raise EstampageError(tr("There is no method {method}: choose learned or eem.", method=method))
    if method != "eem" and (equal_pixel or eem_limit_mm is not None or isn):
        raise EstampageError(tr("The equal-pixel variant, EEM's limit and an ISN belong to the method eem."))
    if not 1 <= top <= MAX_TOP:
        raise EstampageError(tr("The number of partners must be from 1 to {most:,}.", most=MAX_TOP))
    limit_mm = PaperSettings.limit_mm if eem_limit_mm is None else float(eem_limit_mm)
    if not 0 < limit_mm <= MAX_EEM_LIMIT_MM:
        raise EstampageError(tr("EEM's limit must be above 0 and at most {most} mm.", most=MAX_EEM_LIMIT_MM))
    if isn:
        patch_size_px(Path(isn))
    # A short list is cut from the usual one, so that its scores are the same.
    settings = SearchSettings(any_rotation, max(top, SearchSettings.top))
    paper = PaperSettings(equal_pixel, limit_mm, str(Path(isn).resolve()) if isn else "")
    return JoinOptions(settings, paper=paper if method == "eem" else None)
