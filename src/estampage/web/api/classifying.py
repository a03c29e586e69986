"""What the pieces are: classifying the collection, and the reasons for each answer."""

from collections.abc import Mapping, Sequence
from typing import Literal

from fastapi import APIRouter, Response

from estampage.errors import EstampageError
from estampage.messages import current_language, tr, tr_later
from estampage.progress import Progress
from estampage.properties import PROPERTIES
from estampage.properties.clues import Reason
from estampage.web.api.files import download
from estampage.web.shapes import Name, Paging, scan_json
from estampage.web.workbench import Bench, Json, Workbench
from estampage.workflows.classifying.answers import SOURCE_NAMES, Classified, classified, reasons
from estampage.workflows.classifying.classify import Classification, classify, present_classification
from estampage.workflows.estimates.requested import are_requested
from estampage.workflows.estimates.stored import FRAGMENTS_PER_BLOCK, lacking_estimates
from estampage.workflows.properties import properties_stamp

router = APIRouter()


@router.post("/classify")
def run(bench: Bench) -> Json:
    def work(progress: Progress) -> None:
        found = classify(bench.collection, progress=progress)
        bench.last_classified = _stamp(bench), found

    return bench.jobs.start(tr_later("Classifying"), work, keeps_results=True)


@router.get("/classified")
def listing(bench: Bench, page: Paging, show: Literal["", "disputed", "estimated", "untold"] = "") -> Json:
    """List the present answers with their reasons. Until there are estimates, `summary` is null."""
    if not (found := _present(bench)):
        return page.answer([], 0) | {"summary": None}
    tests = {
        "": lambda one: True,
        "disputed": lambda one: one.disputes,
        "estimated": lambda one: any(answer.source == "machine" for answer in one.answers.values()),
        "untold": lambda one: not one.answers["period"].value,
    }
    chosen = list(filter(tests[show], found))
    return page.answer(_cards(bench, chosen[page.start : page.end]), len(chosen)) | {
        "summary": found.summary()
    }


@router.get("/classified/of")
def one_fragment(bench: Bench, fragment: Name) -> Json:
    """Give the present answers for a fragment, named by its key or by a scan's."""
    fragment = bench.collection.holders([fragment]).get(fragment, fragment)
    return next(
        iter(_cards(bench, classified(bench.collection, [fragment]))), {"answers": [], "disputes": []}
    )


@router.get("/classified/{form}")
def save(bench: Bench, form: Literal["html", "xlsx"]) -> Response:
    if not (found := _present(bench)):
        raise EstampageError(tr("Classify the collection first."))
    return download(f"classified.{form}", found.write_report if form == "html" else found.write_table)


def _stamp(bench: Workbench) -> tuple[str, str]:
    """Return what changes whenever an answer may, or its words."""
    return properties_stamp(bench.collection), current_language()


def _present(bench: Workbench) -> Classification | None:
    """Return the answers as they now stand. None if that needs more work than a request should wait for."""
    collection, (stamp, found) = bench.collection, bench.last_classified or (None, None)
    if stamp != (now := _stamp(bench)):
        if not are_requested(collection) or len(lacking_estimates(collection)) > FRAGMENTS_PER_BLOCK:
            return None
        found = present_classification(collection, found and found.own_groups)
        bench.last_classified = now, found
    return found


def _cards(bench: Workbench, chosen: Sequence[Classified]) -> list[Json]:
    """Describe those of some classified fragments that are still there."""
    fragments = {one.key: one for one in bench.collection.fragments(one.key for one in chosen)}
    why = reasons(bench.collection, chosen)
    return [
        {
            "id": one.key,
            "name": fragments[one.key].id,
            "scans": [scan_json(bench.collection, scan) for scan in fragments[one.key].scans[:1]],
            "answers": _answers(one, why[one.key]),
            "disputes": one.disputes,
        }
        for one in chosen
        if one.key in fragments
    ]


def _answers(one: Classified, why: Mapping[str, Sequence[Reason]]) -> list[Json]:
    return [
        {
            "key": prop.key,
            "label": tr(prop.label),
            "words": answer.words,
            "source": tr(SOURCE_NAMES[answer.source]),
            "probability": answer.probability if answer.source == "machine" else None,
            "reasons": [
                {**reason._asdict(), "excerpts": [excerpt._asdict() for excerpt in reason.excerpts]}
                for reason in why.get(prop.key, ())
            ],
        }
        for prop in PROPERTIES
        if (answer := one.answers[prop.key]).value or prop.is_estimated
    ]
