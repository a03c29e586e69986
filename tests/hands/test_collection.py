import json

import numpy as np
import pytest
from PIL import Image

from estampage import accept
from estampage.collection import Collection
from estampage.errors import EstampageError
from estampage.exchange.tables import write_table
from estampage.hands.study import Question
from estampage.signs.catalogue import box_polygon
from estampage.workflows.hands.compare import (
    collection_choices,
    compare_collection,
    compare_hands,
    hands_json,
)
from estampage.workflows.hands.samples import SampleFile, select, with_estimates
from estampage.workflows.scans.add import add
from estampage.workflows.signs.edits import add_sign


@pytest.fixture(scope="module")
def collection(draw, tmp_path_factory):
    """Thirteen rubbings of six signs: six of an upright period, six of a leaning one, one undated."""
    folder, rng = tmp_path_factory.mktemp("signs"), np.random.default_rng(0)
    periods = ["I"] * 6 + ["賓組", "宾组"] * 3 + ["?"]
    for bone, period in enumerate(periods):
        row = np.hstack([draw(sign, rng, slant=0 if period == "I" else 10) for sign in range(6)])
        Image.fromarray(np.pad(255 - row, 30, constant_values=255)).save(folder / f"{bone}.png")
    rows = [[f"{bone}.png", f"b{bone}", 300, period] for bone, period in enumerate(periods)]
    write_table(folder / "scans.csv", ["file", "id", "dpi", "period"], rows)
    with Collection(folder / "collection", create=True) as made:
        add(made, folder / "scans.csv")
        for scan in made.scans():
            for sign in range(6):
                add_sign(made, scan, box_polygon(30 + 64 * sign, 30, 94 + 64 * sign, 94), label=f"s{sign}")
        yield made


def test_the_page_gets_a_verdict_and_a_map(collection):
    assert collection_choices(collection)["period"] == {"I": 36, "賓組": 36}
    result = compare_collection(collection, "period", ["I", "宾组"])
    found = json.loads(json.dumps(hands_json(result), allow_nan=False))
    assert found["verdict"] == "distinct" and found["held_out"] == ["bone", "sign"]
    assert found["headline"] == "The groups by period can be told apart."
    assert "In 賓組, upright strokes lean further to the right than in I." in [
        one["sentence"] for one in found["differences"]
    ]
    assert len({(point["scan"], point["sign"]) for point in found["points"]}) == 78
    (undated,) = found["attribution"]["sources"]
    assert undated["source"] == "b12" and undated["placed"]["賓組"] >= 4


def test_signs_of_undated_bones_are_attributed(collection):
    placed = compare_hands(collection, Question("Period")).study.attribution.groups
    assert len(placed) == 6 and placed.count("賓組") >= 4


@pytest.mark.parametrize("kind", ["duplicate", "join"])
def test_pieces_of_one_bone_stay_on_one_side(link, collection, kind):
    a, b = [collection.fragment(id_).scans[0].key for id_ in ("b0", "b1")]
    link(collection, a, b) if kind == "duplicate" else accept(collection, a, b, distant=True)
    design = compare_hands(collection.folder, Question("period")).study.comparison.design
    collection.undo()
    assert design.coarsest[-1].max() + 1 == 11


def test_a_property_that_nobody_stated_is_compared_by_its_estimates():
    entries = [SampleFile(name, {"estimated period": name}, None) for name in ("period 1", "period 5")]
    filled = with_estimates(entries, ["分期"], notes := [])
    assert [one.cells["period"] for one in select(filled, ["period"], {"period": ["V"]})] == ["period 5"]
    assert "estimated" in notes[0]
    assert with_estimates(filled, ["period"], notes) == filled and len(notes) == 1


def test_a_collection_without_signs_says_how_to_find_them(tmp_path):
    with Collection(tmp_path, create=True) as empty, pytest.raises(EstampageError, match="read or drawn"):
        compare_collection(empty, "period")
