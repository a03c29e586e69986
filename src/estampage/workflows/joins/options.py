"""What a join search is asked to do."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from estampage.errors import EstampageError
from estampage.joins.ranking.traits import Trait
from estampage.joins.search import SearchSettings
from estampage.messages import tr

MAX_TOP = 1000


@dataclass(frozen=True)
class JoinOptions:
    """All that a search's result depends on, apart from the collection, the models and a chosen fragment."""

    settings: SearchSettings = field(default_factory=SearchSettings)
    book: str = ""
    limits: dict[Trait, str] = field(default_factory=dict)
    loops: bool = True

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "JoinOptions":
        return cls(SearchSettings(**stored["settings"]), stored["book"], stored["limits"], stored["loops"])

    def settings_for(self, medium: str) -> SearchSettings:
        """Nobody lays a piece upright for a photograph."""
        return replace(self.settings, any_rotation=True) if medium == "photograph" else self.settings


def checked(settings: SearchSettings) -> SearchSettings:
    """The settings to search with. Raises `EstampageError` if they make no sense."""
    if settings.method not in ("learned", "eem"):
        raise EstampageError(
            tr("There is no method {method}: choose learned or eem.", method=settings.method)
        )
    if settings.equal_pixel and settings.method != "eem":
        raise EstampageError(tr("The equal-pixel variant belongs to the method eem."))
    if not 1 <= settings.top <= MAX_TOP:
        raise EstampageError(tr("The number of partners must be from 1 to {most:,}.", most=MAX_TOP))
    # A short list is cut from the usual one, so that its scores are the same.
    return replace(settings, top=max(settings.top, SearchSettings.top))
