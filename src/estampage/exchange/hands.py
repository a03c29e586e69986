"""A study of hands as JSON, as a table and as an HTML report."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from estampage.exchange.html import data_uri, write_report
from estampage.exchange.json_files import write_json
from estampage.exchange.table_kinds import ATTRIBUTIONS
from estampage.hands import wording
from estampage.hands.ink import centred, dark_on_light
from estampage.hands.leaks import kind_of, shown_column
from estampage.hands.separation import Separation
from estampage.hands.study import Study
from estampage.messages import tr

CANNOT_TELL = "cannot tell"
THUMBNAIL_PX = 56
MOST_UNKNOWNS_SHOWN = 500


def summary(study: Study) -> dict[str, Any]:
    """Every finding as JSON values. The keys are listed in docs/reference/columns.md."""
    found: dict[str, Any] = {
        "method": study.question.method,
        "by": study.question.by,
        "seed": study.question.seed,
        "groups": dict(zip(study.groups, np.bincount(study.labels).tolist(), strict=False)),
        "group_names": wording.group_names(study),
        "headline": wording.headline(study),
        "evidence": wording.evidence(study),
        "like_with_like": study.like_with_like,
    }
    if comparison := study.comparison:
        found |= _figures(comparison.separation) | {
            "verdict": comparison.verdict,
            "held_out": list(comparison.design.held_out),
            "grey_histogram": _figures(comparison.histogram) | {"suffices": comparison.greys_suffice},
            "size_in_pixels": _figures(comparison.size) | {"suffices": comparison.size_suffices},
            "confusion": comparison.confusion.tolist(),
            "differences": [
                asdict(one)
                | {"means": one.means.tolist(), "sentence": wording.difference_sentence(study, one)}
                for one in study.differences
            ],
        }
    if clustering := study.clustering:
        found |= {
            "verdict": "stable_clusters" if clustering.stable else "no_stable_clusters",
            "stability": clustering.stability,
        }
    if attribution := study.attribution:
        found["attribution"] = {
            "evidence": wording.attribution_lines(attribution),
            "cannot_tell": attribution.obstacle,
            "shares": {group: asdict(share) for group, share in attribution.shares.items()},
            "sources": _by_source(study),
        }
    if study.question.method == "bone2vec":
        found["settings"] = asdict(study.choice.settings if study.choice else study.question.settings)
    if study.choice:
        found["choice"] = asdict(study.choice)
    if study.probe:
        found |= {
            "probe": {
                "accuracy": study.probe.accuracy,
                "groups": {group: asdict(score) for group, score in study.probe.groups.items()},
            },
            "repeats": [repeat.accuracy for repeat in study.repeats],
        }
    return found | {"samples": sample_rows(study)}


def sample_rows(study: Study) -> list[dict[str, Any]]:
    """Each sample's given group or cluster, and where it was placed when held out or unknown."""
    placed: list[tuple[str | None, float | None]] = [(None, None)] * len(study.samples)
    if study.comparison:
        placed = [(study.groups[label], None) for label in study.comparison.separation.predicted]
    if attribution := study.attribution:
        placed += [
            (group or CANNOT_TELL, probability and round(probability, 3))
            for group, probability in zip(attribution.groups, attribution.probabilities, strict=True)
        ]
    groups = (*study.groups, None)
    return [
        dict(zip(ATTRIBUTIONS.columns, (name, groups[label], *place), strict=True))
        for name, label, place in zip(study.samples.names, study.labels, placed, strict=True)
    ]


def map_points(study: Study) -> list[dict[str, Any]]:
    """The map for a page to draw: each sample's row with its `x` and `y`, from 0 to 1, and a `thumbnail`."""
    sign_map, rows = study.map(), sample_rows(study)
    thumbnails = _thumbnails(study, sign_map.shown)
    return [
        rows[at % len(rows)] | {"x": x, "y": y, "thumbnail": thumbnails[at]}
        for at, (x, y) in zip(sign_map.shown, sign_map.points.tolist(), strict=True)
    ]


def write_hands_json(path: Path, study: Study) -> None:
    write_json(path, summary(study))


def write_hands_table(path: Path, study: Study) -> None:
    ATTRIBUTIONS.write(path, sample_rows(study))


def write_hands_report(path: Path, study: Study, notes: tuple[str, ...] = ()) -> None:
    """`notes` are shown under the verdict, such as which samples were left out."""
    sign_map, labels = study.map(), study.labels
    unknowns = np.flatnonzero(labels == len(study.groups))[:MOST_UNKNOWNS_SHOWN]
    # Steps of the golden angle keep neighbours in the legend far apart in hue.
    colours = [
        f"hsl({(215 + 137.5 * at) % 360:.0f} 70% {42 + at // 8 % 2 * 16}%)" for at in range(len(study.groups))
    ]
    write_report(
        path,
        "hands.html",
        found=summary(study),
        by=shown_column(study.question.by or ""),
        notes=notes,
        legend=[*wording.group_names(study), *[tr("unknown")][: len(unknowns)]],
        colours=[*colours, "#000"],
        labels=labels,
        points=list(zip(sign_map.shown, sign_map.points.tolist(), strict=True)),
        distances=sign_map.distances,
        thumbnails=_thumbnails(study, {*sign_map.shown, *unknowns}),
        unknowns=unknowns.tolist(),
        repeats=[
            {
                "accuracy": repeat.accuracy,
                "points": zip(drawn.points.tolist(), repeat.labels[drawn.shown], strict=True),
            }
            for repeat in study.repeats
            for drawn in [repeat.map(study.question.seed)]
        ],
    )


def _by_source(study: Study) -> list[dict[str, Any]]:
    """For each bone or writer among the unknown samples, how many of its signs were placed in each group."""
    column = next((name for name in study.samples.columns if kind_of(name) in ("bone", "writer")), None)
    placed = study.attribution.groups if study.attribution else ()
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for source, group in zip(study.samples.column(column)[-len(placed) :], placed, strict=True):
        if source and group:
            counts[source][group] += 1
    return [{"source": source, "placed": dict(groups.most_common())} for source, groups in counts.items()]


def _thumbnails(study: Study, wanted: Iterable[int]) -> dict[int, str]:
    pictures = [*dark_on_light(study.samples.pictures), *study.copies]
    return {at: data_uri(centred(pictures[at], THUMBNAIL_PX, 3)) for at in wanted}


def _figures(result: Separation) -> dict[str, Any]:
    return {
        "accuracy": result.accuracy,
        "interval": result.interval,
        "chance": result.chance,
        "p_value": result.p_value,
    }
