from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from torch import nn

from estampage.errors import EstampageError
from estampage.models import open_network
from estampage.training import loop
from estampage.training.eight_bits import quantise
from estampage.training.loop import Schedule, seeded, train
from estampage.training.onnx_files import export_network, load_weights
from estampage.training.stages import run_stages

SCHEDULE = Schedule(steps=40, rate=0.03)


def built(seed=0):
    with seeded(seed):
        return nn.Sequential(
            nn.Linear(4, 16), nn.BatchNorm1d(16), nn.ReLU(), nn.Dropout(0.1), nn.Linear(16, 1)
        )


def trained(schedule=SCHEDULE, **options):
    network = built()

    def batch_loss(step):
        x = torch.from_numpy(step.rng.normal(size=(32, 4))).float().to(step.device)
        return (network(x)[:, 0] - x[:, 0].abs()).square().mean()

    return network, train(network, batch_loss, schedule, **options)


def test_a_stopped_run_resumes_exactly(tmp_path, monkeypatch):
    def stop(stage, done, total):
        if done == 17:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "CHECKPOINT_S", 0)
    whole, losses = trained()
    with pytest.raises(KeyboardInterrupt):
        trained(checkpoint=tmp_path / "run", progress=stop)
    steps = []
    resumed, again = trained(checkpoint=tmp_path / "run", progress=lambda _, done, total: steps.append(done))
    assert steps[0] == 18
    assert again == losses
    assert losses[-1] < losses[0] / 3
    assert all(map(torch.equal, whole.state_dict().values(), resumed.state_dict().values()))
    with pytest.raises(EstampageError, match="another training run"):
        trained(replace(SCHEDULE, seed=1), checkpoint=tmp_path / "run")


def test_a_network_comes_back_from_its_file(tmp_path):
    network, x, path = trained()[0], torch.rand(3, 4), tmp_path / "network.onnx"
    export_network(network, path, x, half=True)
    other = built(1).eval()
    load_weights(other, path)
    expected = pytest.approx(network(x).detach().numpy(), abs=0.01)
    assert other(x).detach().numpy() == expected
    assert open_network(path).run(None, {"input": x.numpy()})[0] == expected
    with pytest.raises(EstampageError, match="another kind"):
        load_weights(nn.Linear(4, 1), path)


def convolutions(seed):
    with seeded(seed):
        layers = [(nn.Conv2d(n, 32, 3, bias=False), nn.BatchNorm2d(32), nn.ReLU()) for n in (1, 32, 32)]
        return nn.Sequential(*(part for layer in layers for part in layer)).eval()


def test_onnx_runtime_can_fuse_an_exported_network_and_half_precision_halves_it(tmp_path):
    whole, half, fused = (tmp_path / f"{name}.onnx" for name in ("whole", "half", "fused"))
    for path in (whole, half):
        export_network(convolutions(0), path, torch.zeros(2, 1, 9, 9), half=path == half)
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(fused)
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    onnxruntime.InferenceSession(half, options)
    assert {node.op_type for node in onnx.load(fused).graph.node} == {"Conv", "Relu"}
    assert half.stat().st_size < 0.6 * whole.stat().st_size


def test_a_network_in_eight_bits_answers_alike_and_can_be_trained_further(tmp_path):
    network, other, path = convolutions(0), convolutions(1), tmp_path / "network.onnx"
    typical, x = np.random.default_rng(0).random((2, 40, 1, 9, 9), np.float32)
    export_network(network, path, torch.from_numpy(x))
    quantise(path, [typical])
    expected = network(torch.from_numpy(x)).detach().numpy()
    error = open_network(path).run(None, {"input": x})[0] - expected
    assert 0.001 < error.std() / expected.std() < 0.05
    load_weights(other, path)
    assert all(map(torch.equal, network.state_dict().values(), other.state_dict().values()))


def test_stages_skip_finished_work_and_run_alone(tmp_path):
    def first(run):
        (run.out / "first").write_text(run.config)

    def second(run):
        (run.out / "second").write_text((run.out / "first").read_text())

    def ran(config, *only):
        return run_stages([first, second], tmp_path, tmp_path, config, only)

    assert ran("long") == ["first", "second"]
    assert ran("long") == []
    assert ran("long", "first") == ["first"]
    assert ran("long") == ["second"]
    assert ran("short") == ["first", "second"]
    assert (tmp_path / "second").read_text() == "short"
    with pytest.raises(EstampageError, match="no stage third"):
        ran("short", "third")
