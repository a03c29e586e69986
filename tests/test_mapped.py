import faiss
import numpy as np

from estampage.mapped import packed_index, unpacked_index


def test_an_index_is_packed_as_faiss_does_and_answers_the_same_again():
    vectors = np.random.default_rng(0).standard_normal((20_000, 32), np.float32)
    index = faiss.IndexFlatL2(32)
    index.add(vectors)
    packed = packed_index(index)
    assert np.array_equal(packed, faiss.serialize_index(index))
    assert unpacked_index(packed.tobytes()).search(vectors[-3:], 1)[1].ravel().tolist() == [
        19_997,
        19_998,
        19_999,
    ]
