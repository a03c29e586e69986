import numpy as np
import onnx
import pytest

from estampage.duplicates import dhf
from estampage.duplicates.layers import LayeredNetwork
from estampage.duplicates.search import examine_alone
from estampage.duplicates.tracing import crop_bone
from estampage.errors import EstampageError
from estampage.workflows.duplicates.methods import duplicate_method, method_options


def examined(method, a, b):
    return examine_alone(method, *(method.describe(crop_bone(grey)) for grey in (a, b)))


@pytest.fixture
def own_network(tmp_path):
    """Two random convolutions on a grey picture of fixed size. Only a pooled vector is an output."""
    model = onnx.parser.parse_model("""
        <ir_version: 9, opset_import: ["" : 17]>
        net (float[1, 1, 256, 256] picture) => (float[1, 24] vector) {
            edges = Conv<strides=[2, 2], pads=[2, 2, 2, 2]>(picture, first)
            lit = Relu(edges)
            mixed = Conv<strides=[2, 2], pads=[2, 2, 2, 2]>(lit, second)
            shapes = Relu(mixed)
            pooled = GlobalAveragePool(shapes)
            vector = Flatten(pooled)
        }""")
    rng = np.random.default_rng(0)
    for name, shape in (("first", (13, 1, 5, 5)), ("second", (24, 13, 5, 5))):
        model.graph.initializer.append(
            onnx.numpy_helper.from_array(rng.standard_normal(shape, np.float32), name)
        )
    onnx.save(model, tmp_path / "own.onnx", save_as_external_data=True, location="own.data")
    return tmp_path / "own.onnx"


def test_specks_go_and_strokes_stay():
    clean = np.full((60, 60), 230, np.uint8)
    clean[10:50, 10:50], clean[30, 15:45] = 20, 230
    speckled = clean.copy()
    speckled[3:5, 3:5], speckled[18, 20:23] = 20, 230
    assert np.array_equal(dhf.remove_specks(speckled), clean)


@pytest.mark.parametrize("how", ["stretch", "equalise"])
def test_enhancement_spreads_the_greys_in_order(how):
    spread = dhf.enhance(np.repeat(np.arange(20, 60, dtype=np.uint8), 10)[None], how)[0].astype(int)
    assert (spread[0], spread[-1]) == (0, 255)
    assert (np.diff(spread) >= 0).all()


def test_segmentation_keeps_what_the_edges_enclose():
    y, x = np.indices((120, 120))
    diamond = abs(x - 60) + abs(y - 60) < 40
    found = dhf.segment(np.where(diamond, 30, 250).astype(np.uint8)) > 0
    assert found[diamond].all()
    assert found.sum() < 1.2 * diamond.sum()


def test_entropy_is_that_of_the_binned_values():
    values = np.stack([np.zeros(64), np.arange(64) % 2, np.arange(64)], axis=1).astype(np.float32)
    assert dhf.entropies(values[None])[0] == pytest.approx([0, 1, 3])


def test_every_pixel_counts_a_line_that_falls_between_the_samples():
    maps, point = np.zeros((41, 41, 17), np.float32), np.array([[20, 20, 4]], np.float32)
    maps[:, 21] = 1
    share = np.array([1, 32]) / 33
    assert not dhf.measure_samples(dhf.entropies, maps, point, (41, 41)).any()
    counted = dhf.measure_every_pixel(dhf.entropies, maps, point, (41, 41))
    assert counted[0] == pytest.approx([-share @ np.log2(share)] * 17, rel=1e-4)


def test_every_pixel_is_a_method_of_its_own_and_finds_a_copy(prints, own_network):
    method = duplicate_method(network=own_network, low=["lit"], high=["shapes"], every_pixel=True)
    assert duplicate_method(**method_options(method)).key == method.key != dhf.Dhf(method.network).key
    assert examined(method, prints.rubbing(1), prints.rubbing(1) // 2).relation == "same"


def test_the_ratio_test_drops_an_ambiguous_match():
    a = np.array([[1, 0, 0], [0, 1, 0]], float)
    b = np.array([[0, 0.8, 0.6], [0, 0.8, -0.6], [0.96, 0, 0.28]])
    assert [found.tolist() for found in dhf.ratio_matches(a, b)] == [[0], [2]]


@pytest.mark.parametrize("mirrored", [False, True])
def test_the_shipped_network_recovers_a_move(prints, mirrored):
    method = dhf.Dhf()
    moved, a_to_b = prints.moved(prints.rubbing(1), degrees=7, zoom=0.9, mirrored=mirrored)
    match = examined(method, prints.rubbing(1), moved)
    assert match.relation == "same"
    assert match.b_to_a @ a_to_b @ [250, 350, 1] == pytest.approx([250, 350, 1], abs=3)


def test_inner_layers_of_another_network_serve(prints, own_network):
    method = dhf.Dhf(LayeredNetwork(own_network, ["lit"], ["shapes"]))
    assert method.describe(crop_bone(prints.rubbing(1))).descriptors.shape[1:] == (2, 13 + 24)
    assert examined(method, prints.rubbing(1), prints.rubbing(1) // 2).relation == "same"


@pytest.mark.parametrize(
    ("low", "high", "message"),
    [
        (["lit"], ["nowhere"], "lacks .* nowhere"),
        (["lit"], ["vector"], "not a stack"),
        ([], ["lit"], "at least one"),
    ],
)
def test_wrong_layers_are_named(own_network, low, high, message):
    with pytest.raises(EstampageError, match=message):
        LayeredNetwork(own_network, low, high)


def test_a_file_that_is_no_network_is_refused(tmp_path):
    (tmp_path / "notes.onnx").write_text("notes")
    with pytest.raises(EstampageError, match="not a readable ONNX"):
        LayeredNetwork(tmp_path / "notes.onnx", ["a"], ["b"])
