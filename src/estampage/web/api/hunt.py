"""The hunt from one fragment, and working sets."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field

from estampage.collection import Collection, Fragment
from estampage.messages import percent, sentences, tr, tr_later
from estampage.names import SIDE_NAMES
from estampage.progress import Progress
from estampage.properties import PROPERTIES
from estampage.properties.values import in_words
from estampage.web.shapes import Name, Paging, scan_json
from estampage.web.workbench import Bench, Json
from estampage.workflows.hunt import ListName, hunt
from estampage.workflows.properties import fragment_properties
from estampage.workflows.scans import working_sets
from estampage.workflows.scans.pictures import thumbnail_sizes_mm
from estampage.workflows.signs.reading import scan_inscriptions
from estampage.workflows.texts.corpus import obverses

LISTED = 60
"""How long each of a hunt's lists is."""

router = APIRouter()


@router.get("/hunt")
def hunted(bench: Bench, fragment: Name) -> Json:
    """Describe the fragment from which a hunt starts."""
    collection = bench.collection
    own, side = collection.fragment_and_side(fragment)
    words = in_words(fragment_properties(collection, [own.key])[own.key])
    typed = list(own.side(side or own.main_side).transcription)
    drafts = (one for scan in obverses(own)[: not typed] for one in scan_inscriptions(collection, scan))
    lines = typed or [one.text for one in drafts if not one.is_crack_note]
    for other in own.sides[1:]:  # The lists go by every side, unless one was named.
        if other.transcription and not side:
            lines += f"[{tr(SIDE_NAMES[other.side])}]", *other.transcription
    return _piece_json(collection, own) | {
        "text": [("\n".join(lines), False)],
        "traits": [(tr(prop.label), words[prop.name]) for prop in PROPERTIES if words[prop.name]],
        "sets": working_sets.sets_holding(collection, own.key),
    }


@router.post("/hunt/{which}")
def leads(bench: Bench, which: ListName, fragment: Name, page: Paging) -> Json:
    """Start the job that finds a page of one list. `all` has each fragment of the list, with its scan."""

    def work(progress: Progress) -> Json:
        found = hunt(bench.collection, fragment, which, top=LISTED, progress=progress)
        items = [
            _piece_json(bench.collection, one.fragment)
            | {"figure": percent(one.score) if which == "parallels" else f"{one.score:+.1f}"}
            | {"text": one.text, "reasons": sentences(one.reasons), "relation": one.relation}
            for one in found[page.start : page.end]
        ]
        everyone = [
            (one.fragment.key, next((scan.key for scan in obverses(one.fragment)), "")) for one in found
        ]
        return page.answer(items, len(found)) | {"all": everyone}

    return bench.jobs.start(tr_later("Hunting"), work)


def _piece_json(collection: Collection, fragment: Fragment) -> Json:
    """Describe a fragment by the picture of its obverse, if any, with its true size, if that is known."""
    scans = obverses(fragment)[:1]
    sizes_mm = thumbnail_sizes_mm(collection, scans)
    shown = (scan_json(collection, scan) | {"size_mm": sizes_mm.get(scan.key)} for scan in scans)
    return {"id": fragment.key, "name": fragment.id, "scan": next(shown, None)}


@router.get("/sets")
def sets(bench: Bench) -> list[tuple[str, int]]:
    """List each working set with its number of fragments."""
    return list(working_sets.working_sets(bench.collection).items())


class NamedSet(BaseModel):
    name: Name


class Members(NamedSet):
    fragments: Annotated[list[Name], Field(min_length=1)]


class Renaming(NamedSet):
    new_name: Name


@router.post("/sets/add")
def add(bench: Bench, asked: Members) -> Json:
    with bench.step() as answer:
        answer["name"] = working_sets.add_to_set(bench.collection, **dict(asked), author=bench.author).name
    return answer


@router.post("/sets/remove")
def remove(bench: Bench, asked: Members) -> Json:
    with bench.step() as answer:
        answer["size"] = working_sets.remove_from_set(
            bench.collection, **dict(asked), author=bench.author
        ).size
    return answer


@router.post("/sets/rename")
def rename(bench: Bench, asked: Renaming) -> Json:
    with bench.step() as answer:
        working_sets.rename_set(bench.collection, asked.name, asked.new_name, author=bench.author)
        answer["name"] = working_sets.set_named(bench.collection, asked.new_name)
    return answer


@router.post("/sets/delete")
def delete(bench: Bench, asked: NamedSet) -> Json:
    with bench.step() as answer:
        working_sets.delete_set(bench.collection, asked.name, author=bench.author)
    return answer
