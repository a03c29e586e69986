import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

import estampage
from estampage.properties import plastron


@pytest.fixture
def front_of_a_shell(tmp_path):
    """A collection with the front half of a plastron, as an obverse and as a reverse."""
    lines = cv2.dilate(
        plastron.draw([*plastron.GROOVES, *plastron.SUTURES], 1200, margin_px=60), np.ones((3, 3))
    )
    ink = plastron.draw([plastron.OUTLINE], 1200, filled=True, margin_px=60) * (1 - lines)
    ink[620:] = 0
    for name, picture in (("1正.png", ink), ("2反.png", ink[:, 1:])):
        cv2.imencode(".png", (245 - 215 * picture[:700]).astype(np.uint8))[1].tofile(tmp_path / name)
    with estampage.Collection(tmp_path / "shell", create=True) as collection:
        estampage.add(collection, sorted(tmp_path.glob("*.png")), dpi=150, medium="rubbing")
        yield collection


def test_a_piece_is_placed_and_a_click_puts_another_plate_on_record(visit, front_of_a_shell):
    collection = front_of_a_shell
    estampage.classify(collection)
    values = estampage.fragment_properties(collection)
    obverse, reverse = (values[collection.fragment(name).key] for name in "12")
    assert obverse["material"].classes[0] == "shell" and "hyoplastron" in obverse["position"].classes[0]
    assert "position" not in reverse

    tab = visit(collection, "fragment?scan=1")
    expect(tab.locator(".shell .placed")).to_have_count(1)
    tab.locator(".shell .plate", has_text="left hypoplastron").click()
    tab.told("Set the position of 1")
    expect(tab.get_by_label("On record")).to_have_value("left hypoplastron")
    expect(tab.locator(".shell .placed")).to_have_count(0)
    assert collection.fragment("1").metadata == {"position": "left hypoplastron"}

    tab.get_by_label("On record").select_option("plastron")
    expect(tab.locator(".shell .placed")).to_have_count(1)
    expect(tab.get_by_label("On record")).to_have_value("plastron")
    tab.get_by_label("On record").select_option("scapula")
    expect(tab.locator(".shell")).to_have_count(0)
