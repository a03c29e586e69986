"""The stages of training that fit networks."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
from torch import nn

from estampage.joins.edges.margins import margin_band
from estampage.joins.models import SHIPPED, JoinModels
from estampage.joins.pieces import Piece
from estampage.training.eight_bits import quantise
from estampage.training.joins.encoder import EdgeEncoder, train_encoder
from estampage.training.joins.isn import RESNET_50, SLIM, SeamNetwork
from estampage.training.joins.judging import known_log_odds, train_judge
from estampage.training.joins.material import Seam, SeamSets, features_of
from estampage.training.joins.ranker import train_ranker
from estampage.training.joins.rim_network import RimNetwork, train_rim_network
from estampage.training.joins.searching import (
    Config,
    measured_seams,
    on_every_core,
    real_bones,
    saved_proposals,
    stroke_cuts,
    versions,
)
from estampage.training.joins.sources import Source
from estampage.training.joins.strip_network import StripNetwork
from estampage.training.joins.stroke_encoder import StrokeEncoder, train_stroke_encoder
from estampage.training.joins.trials import Proposals
from estampage.training.loop import Schedule, seeded
from estampage.training.onnx_files import load_weights, read_weights
from estampage.training.stages import Run

RATE = 5e-3
STROKE_RATE = 8e-3
ADAM_RATE = 1e-3
GOING_ON = 0.17
"""The share of the rate for a network that has been trained before."""
NEW_SHARE = 0.5
"""Of an encoder averaged with its start. More gains nothing on real seams, and loses on fine scans."""
CUTS_SHARE = 0.34
STROKE_CUTS, CUT_BLOCKS = 24_000, 4
RANGING_BONES = 40
"""So many shells, and as many rubbings, show the ranges that 8 bits must hold."""
Network = TypeVar("Network", bound=nn.Module)


def _seam_sets(
    run: Run[Config], measure: Callable[[Piece], np.ndarray], share: Callable[[Source], float]
) -> list[tuple[list[Seam], float]]:
    wanted = versions(lambda source: run.config.remakes * source.versions if share(source) else 0)
    measured = on_every_core(run, partial(measured_seams, run.out, measure), wanted)
    shares = [share(source) / source.versions / run.config.remakes for source, _ in wanted]
    return list(zip(measured, shares, strict=True))


def edge_seams(run: Run[Config]) -> SeamSets:
    return SeamSets(_seam_sets(run, features_of, lambda source: source.encoder_share))


def stroke_seams(run: Run[Config]) -> SeamSets:
    count = run.config.remakes * STROKE_CUTS // CUT_BLOCKS // run.config.every**2
    cuts = on_every_core(run, partial(stroke_cuts, run.out, count), range(CUT_BLOCKS))
    seams = _seam_sets(run, margin_band, lambda source: source.stroke_share)
    return SeamSets([*seams, *((block, CUTS_SHARE / CUT_BLOCKS) for block in cuts)])


def _start(
    run: Run[Config], kind: Callable[[], Network], shipped: Path, steps: int, rate: float
) -> tuple[Network, Schedule]:
    """Make a network with random weights or the `shipped` ones, and the schedule that suits it."""
    with seeded():
        network = kind()
    if not run.config.anew:
        load_weights(network, shipped)
    return network, Schedule(steps, rate if run.config.anew else GOING_ON * rate)


def _unblended(run: Run[Config]) -> JoinModels:
    """Name the files of the encoders as their training leaves them."""
    (run.out / "unblended").mkdir(exist_ok=True)
    return JoinModels.within(run.out / "unblended")


def encoder(run: Run[Config]) -> None:
    network, schedule = _start(run, EdgeEncoder, SHIPPED.encoder, run.config.encoder_steps, RATE)
    train_encoder(
        network,
        edge_seams(run),
        schedule,
        batch_size=run.config.batch_size,
        checkpoint=run.checkpoint,
        progress=run.progress,
    )
    network.export(_unblended(run).encoder)


def strokes(run: Run[Config]) -> None:
    network, schedule = _start(run, StrokeEncoder, SHIPPED.strokes, run.config.stroke_steps, STROKE_RATE)
    train_stroke_encoder(
        network,
        stroke_seams(run),
        schedule,
        batch_size=run.config.batch_size,
        checkpoint=run.checkpoint,
        progress=run.progress,
    )
    network.export(_unblended(run).strokes)


def blend(run: Run[Config]) -> None:
    """Average each encoder's new weights with those it went on from: that beats both on real seams."""
    for kind, name in ((EdgeEncoder, "encoder"), (StrokeEncoder, "strokes")):
        network = kind()
        load_weights(network, getattr(_unblended(run), name))
        if not run.config.anew:
            before = read_weights(getattr(SHIPPED, name))
            for key, weights in network.state_dict().items():
                if weights.is_floating_point():
                    weights.lerp_(before[key], 1 - NEW_SHARE)
        network.export(getattr(JoinModels.within(run.out), name))


def eight_bits(run: Run[Config]) -> None:
    """Make the stroke encoder compute in 8 bits. Its first two layers would double the error, and stay."""
    real, path, network = real_bones(run.out)["training"], JoinModels.within(run.out).strokes, StrokeEncoder()
    load_weights(network, path)  # The file may be in 8 bits already.
    network.export(path)
    bones = [*real.shells[:RANGING_BONES], *real.rubbings[:RANGING_BONES]]
    bands = [margin_band(one.piece)[None].astype(np.float32) for bone in bones for one in bone[:1]]
    quantise(path, bands, exact_layer=[0, 1])


def rim(run: Run[Config]) -> None:
    with seeded():
        network = RimNetwork()
    shells = real_bones(run.out)["training"].shells
    train_rim_network(network, shells, Schedule(run.config.rim_steps, RATE), progress=run.progress)
    network.export(JoinModels.within(run.out).rim)


def strip_network(run: Run[Config]) -> None:
    network, schedule = _start(run, StripNetwork, SHIPPED.strip, run.config.strip_steps, RATE)
    examples = saved_proposals(run.out / "strips")
    known = known_log_odds(examples, min(700, run.config.ranker_steps))
    train_judge(
        network,
        examples.pictures,
        examples.right,
        schedule,
        known=known,
        checkpoint=run.checkpoint,
        progress=run.progress,
    )
    network.export(JoinModels.within(run.out).strip)


def isn(run: Run[Config]) -> None:
    """ISN ranks by itself, so it is told nothing of the other evidence."""
    with seeded():
        network = SeamNetwork(RESNET_50 if run.config.isn_patch_px == RESNET_50.patch_px else SLIM)
    rate, batch_size = (ADAM_RATE, 100) if network.shape.as_published else (RATE, 64)
    examples, schedule = Proposals.load(run.out / "patches"), Schedule(run.config.isn_steps, rate)
    train_judge(
        network,
        examples.pictures,
        examples.right,
        schedule,
        batch_size=batch_size,
        checkpoint=run.checkpoint,
        progress=run.progress,
    )
    network.export(JoinModels.within(run.out).seam)


def ranker(run: Run[Config]) -> None:
    examples = saved_proposals(run.out / "trials")
    network = train_ranker(examples.measures, examples.right, examples.weights, run.config.ranker_steps)
    network.export(JoinModels.within(run.out).ranker)
