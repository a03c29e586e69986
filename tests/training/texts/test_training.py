import numpy as np
import pytest
import torch

from estampage.texts import Corpus, JoinTexts, PartnerTexts, find_inscriptions, joining, shipped_language
from estampage.texts.joining import SILENT, shipped_weights
from estampage.training.loop import Schedule
from estampage.training.texts.joins import JoinNetwork, cut_bone
from estampage.training.texts.material import FOLDS, Bone
from estampage.training.texts.order import train_order

BOXES = np.array([[x, y, x + 55, y + 80] for x in (200, 130) for y in range(0, 380, 95)], float)
BONE = Bone("one", BOXES, np.array(list("癸巳卜賓貞旬亡禍"), object), np.ones(8, int))


def test_a_few_steps_teach_the_order_of_one_layout():
    network = train_order([BONE], [shipped_language()] * FOLDS, Schedule(25, 0.004))
    with torch.no_grad():
        found = find_inscriptions(BOXES, BONE.labels, network=lambda x: network(torch.from_numpy(x)).numpy())
    assert found == [list(range(8))]


def test_the_search_computes_what_the_trained_network_does(monkeypatch):
    monkeypatch.setattr(joining, "DRAFT_WEIGHT", 1.0)
    rng, weights = np.random.default_rng(0), shipped_weights()
    halves = [half for _ in range(30) for half in cut_bone(BONE, BONE.labels, rng)]
    texts = JoinTexts(PartnerTexts(Corpus.of(half.lines for half in halves), shipped_language()), weights)
    b = np.flatnonzero(texts.has_text)
    a, poses = np.full(len(b), b[0]), np.tile(np.eye(2, 3, dtype="f4"), (len(b), 1, 1))
    inputs = *texts.unposed(a, b), *texts.links(a, b, poses)
    network = JoinNetwork(inputs[1].shape[1], inputs[2].shape[1])
    network.load_state_dict({name: torch.tensor(value) for name, value in weights.items() if "." in name})
    odds = network(*map(torch.as_tensor, inputs))[1].clamp(max=8).exp().detach().numpy()
    assert len(inputs[2]) > 0
    assert texts.log_odds(a, b, poses) == pytest.approx(np.log(SILENT + (1 - SILENT) * odds), abs=1e-3)
