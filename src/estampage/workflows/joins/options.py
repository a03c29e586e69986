"""What a join search is asked to do."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Literal

from estampage.cache import short_hash
from estampage.collection import Collection
from estampage.collection.requests import Request, record_request, requests
from estampage.errors import EstampageError
from estampage.joins.models import JoinModels
from estampage.joins.paper.isn import patch_size_px
from estampage.joins.paper.search import PaperSettings
from estampage.joins.search import CANDIDATE, SearchSettings
from estampage.messages import tr
from estampage.models import fingerprint
from estampage.signs.finding import models_key

Method = Literal["learned", "eem"]

MAX_TOP = 1000
MAX_EEM_LIMIT_MM = 10
EEM_SAMPLES = (4, 100)
EEM_SPAN_MM = (4, 200)
FRAGMENT_REQUESTS_KEPT = 200


@dataclass(frozen=True)
class JoinOptions:
    """All that a pair's probability depends on, apart from the collection and the models."""

    any_rotation: bool = False
    loops: bool = True
    paper: PaperSettings | None = None
    """Set for the method `eem`, which ranks as the paper does."""
    blind: bool = False
    """Set by `evaluate`. Older scans do not count, and no list or ranking is shared with another search."""

    @property
    def weighs_context(self) -> bool:
        """Whether texts, properties, older scans and rivals count. The paper goes by the seam alone."""
        return self.paper is None

    @property
    def is_slow(self) -> bool:
        """Whether a piece's search takes so long that none is searched unless it was asked for."""
        return self.paper is not None

    def settings_for(self, medium: str, top: int = SearchSettings.top) -> SearchSettings:
        """Return how to search a piece of some medium. Nobody lays a piece upright for a photograph."""
        return SearchSettings(any_rotation=self.any_rotation or medium == "photograph", top=top)

    def search_stamp(self, models: JoinModels) -> str:
        """Hash all that a piece's candidates depend on, apart from the pieces."""
        isn = (
            self.paper
            and self.paper.isn
            and Path(self.paper.isn).is_file()
            and fingerprint(Path(self.paper.isn))
        )
        stamp = short_hash(self.any_rotation, self.paper, isn, models.key, models_key(), CANDIDATE.descr)
        return stamp + " blind" * self.blind


def join_options(
    method: Method,
    any_rotation: bool,
    equal_pixel: bool,
    eem_limit_mm: float | None,
    isn: Path | str | None,
    loops: bool = True,
    eem_samples: int | None = None,
    eem_step_mm: float | None = None,
) -> JoinOptions:
    """Gather the options of a search. Raises `EstampageError` if they make no sense."""
    if method not in ("learned", "eem"):
        raise EstampageError(tr("There is no method {method}: choose learned or eem.", method=method))
    if method == "learned":
        if equal_pixel or isn or (eem_limit_mm, eem_samples, eem_step_mm) != (None, None, None):
            raise EstampageError(tr("The options of EEM and ISN belong to the method eem."))
        return JoinOptions(any_rotation, loops)
    limit_mm = PaperSettings.limit_mm if eem_limit_mm is None else float(eem_limit_mm)
    if not 0 < limit_mm <= MAX_EEM_LIMIT_MM:
        raise EstampageError(tr("EEM's limit must be above 0 and at most {most} mm.", most=MAX_EEM_LIMIT_MM))
    samples = PaperSettings.samples if eem_samples is None else eem_samples
    step_mm = None if eem_step_mm is None else float(eem_step_mm)
    _require_sampling(samples, step_mm)
    if isn:
        patch_size_px(Path(isn))
    network = str(Path(isn).resolve()) if isn else ""
    return JoinOptions(
        any_rotation, paper=PaperSettings(equal_pixel, limit_mm, network, int(samples), step_mm)
    )


def _require_sampling(samples: int, step_mm: float | None) -> None:
    """Raise `EstampageError` unless EEM can take so many samples, so far apart."""
    least, most = EEM_SAMPLES
    if samples not in range(least, most + 1, 2):
        raise EstampageError(
            tr("EEM takes an even number of samples, from {least} to {most}.", least=least, most=most)
        )
    least, most = EEM_SPAN_MM
    if step_mm is not None and not least <= samples * step_mm <= most:
        raise EstampageError(
            tr("EEM's samples times its step must come to {least} to {most} mm.", least=least, most=most)
        )


@dataclass(frozen=True)
class JoinRequest:
    """One search as it was asked for. Apart from `options`, it only chooses which pairs are shown."""

    options: JoinOptions = field(default_factory=JoinOptions)
    book: str = ""
    scans: list[str] = field(default_factory=list)
    """The keys of the scans of one fragment, or of the one scan whose edge is searched."""
    line_px: list[list[float]] = field(default_factory=list)
    """Marks that edge."""
    limits: dict[str, str] = field(default_factory=dict)
    """By the name of a property, the value that fragments must have if they have any."""
    top: int = SearchSettings.top
    pictures_only: bool = False
    working_set: str = ""
    """The name of the set among which partners are sought. Without `scans`, both pieces are of it."""

    def __post_init__(self) -> None:
        require_top(self.top)

    @property
    def scope(self) -> str:
        """Names the part of the collection; empty for all of it. A request replaces any of the same scope."""
        parts = self.book, self.scans, self.line_px, self.limits, *filter(None, [self.working_set])
        return short_hash(*parts) if any(parts) else ""

    def record(self, collection: Collection) -> None:
        """Keep this request in the collection. One for everything takes the place of all earlier ones."""
        narrow = [one for one in requests(collection, "joins") if one["options"]["scans"]]
        oldest = {one["scope"] for one in narrow[FRAGMENT_REQUESTS_KEPT - 1 :]}

        def is_superseded(one: Request) -> bool:
            return not self.scope or one["scope"] in oldest

        record_request(collection, "joins", self.scope, asdict(self), supersedes=is_superseded)


def require_top(top: int) -> None:
    """Raise `EstampageError` unless so many partners can be listed."""
    if not 1 <= top <= MAX_TOP:
        raise EstampageError(tr("The number of partners must be from 1 to {most:,}.", most=MAX_TOP))


def join_requests(collection: Collection) -> list[JoinRequest]:
    """Return the searches that were asked for, the latest first."""
    found = []
    for fields in (one["options"] for one in requests(collection, "joins")):
        paper = fields["options"]["paper"]
        options = JoinOptions(**fields["options"] | {"paper": paper and PaperSettings(**paper)})
        found.append(replace(JoinRequest(**fields), options=options))
    return found


def queue_request(collection: Collection) -> JoinRequest:
    """Return the latest request for more than a fragment, whose options the page's other searches follow."""
    return next((one for one in join_requests(collection) if not one.scans), JoinRequest())
