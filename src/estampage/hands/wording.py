"""A study's findings in plain words."""

from estampage.hands.attribution import Attribution
from estampage.hands.clustering import Clustering
from estampage.hands.comparison import Comparison
from estampage.hands.leaks import kind_of
from estampage.hands.study import Study

CANNOT_TELL = "cannot tell"
FOLLOWS = 0.25
RELIABLE = 0.8

_OBSTACLES = {
    "references_alike": "the reference groups cannot themselves be told apart",
    "references_confounded": "the reference groups may differ only in how they were scanned",
    "unknowns_unlike": "the unknown samples are unlike all the references ({unlike} of {count} plainly so)",
}


def headline(study: Study) -> str:
    """The verdict in a sentence or two."""
    if study.clustering:
        count = study.clustering.count
        if study.clustering.stable:
            return f"The samples fall into {count} stable clusters."
        return f"No stable clusters were found. The division into {count} that is shown may mean nothing."
    assert study.comparison
    comparison = study.comparison
    cause = (
        "grey levels alone rival the result, so the difference may lie in brightness, ink or scanner"
        if comparison.greys_suffice
        else "size in pixels alone rivals the result, so the difference may lie in the scans' scale"
    )
    limits = "" if comparison.separation.accuracy >= RELIABLE else " on the whole, though not sign by sign"
    return {
        "distinct": f"The groups can be told apart{limits}.",
        "confounded": f"The groups can be told apart, but {cause} rather than in the hand.",
        "brightness_only": "The groups differ only in brightness (their grey levels). There is no evidence"
        " of a difference of hands.",
        "not_distinct": "The groups cannot be told apart. That does not show that they are the same.",
        "too_few": "Cannot tell: there are too few independent sources for any result to be significant."
        f" Add more values of {' or '.join(comparison.design.held_out)} to each group.",
    }[comparison.verdict]


def evidence(study: Study) -> list[str]:
    """The figures behind the verdict, a sentence each."""
    lines = _comparison(study.comparison) if study.comparison else []
    if study.clustering:
        lines += _clustering(study, study.clustering)
    if study.comparison and study.comparison.sturdy:
        lines.append(
            "The groups' scans differ too, in brightness or scale, so only slant and proportions were used."
        )
    if study.like_with_like:
        lines.append(f"Each sample was set against the usual form of its {study.like_with_like}.")
    if study.choice:
        settings = study.choice.settings
        lines.append(
            f"The Gram-matrix loss chose {settings.dimension} dimensions and window {settings.window}."
        )
    if study.probe:
        lines.append(f"The paper's logistic probe, on one 60/40 split, places {study.probe.accuracy:.0%}.")
    if repeats := [repeat.accuracy for repeat in study.repeats]:
        lines.append(
            f"On {len(repeats)} random thirds it places {sum(repeats) / len(repeats):.0%}"
            f" ({min(repeats):.0%} to {max(repeats):.0%})."
        )
    return lines


def attribution_lines(attribution: Attribution) -> list[str]:
    """What can be said of the unknown samples."""
    count, unlike = len(attribution.unlike), int(attribution.unlike.sum())
    if attribution.obstacle:
        reason = _OBSTACLES[attribution.obstacle].format(unlike=unlike, count=count)
        return [f"We {CANNOT_TELL} to which groups the unknown samples belong: {reason}."]
    return [
        f"Placed: {count - unlike} of {count} unknown samples."
        + (f" Of the other {unlike}, unlike all the references, we {CANNOT_TELL}." if unlike else ""),
        *(
            f"{group}: likeliest for {attribution.groups.count(group)}. Allowing for mistakes, its share is"
            f" {share.estimate:.0%} ({_between(share.interval)})."
            for group, share in attribution.shares.items()
        ),
    ]


def _comparison(comparison: Comparison) -> list[str]:
    result, design = comparison.separation, comparison.design
    held_out = ", ".join(f"{name} ({units.max() + 1} values)" for name, units in design.held_out.items())
    return [
        f"Accuracy on {len(design.labels)} samples in {len(design.groups)} groups: {result.accuracy:.0%}"
        f" ({_between(result.interval)}). Chance is {result.chance:.0%}.",
        f"Against shuffled labels, p = {result.p_value:.3f}.",
        f"A grey histogram alone gets {comparison.histogram.accuracy:.0%}"
        f" (p = {comparison.histogram.p_value:.3f}), and size in pixels alone {comparison.size.accuracy:.0%}"
        f" (p = {comparison.size.p_value:.3f}).",
        f"Kept on one side of every split: {held_out}."
        if held_out
        else "Nothing shows that samples share a writer or a bone, so each was taken as independent.",
    ]


def _clustering(study: Study, clustering: Clustering) -> list[str]:
    sizes = ", ".join(str((clustering.labels == label).sum()) for label in range(clustering.count))
    tight = "tighter" if clustering.tighter_than_a_cloud else "no tighter"
    lines = [
        f"The clusters hold {sizes} samples.",
        f"Stability: {clustering.stability:.2f} (1 if every random half gives these clusters, 0 by chance).",
        f"They are {tight} than the pieces of one shapeless cloud.",
    ]
    for name, values in study.samples.columns.items():
        if (agreement := clustering.agreement(values)) >= FOLLOWS:
            doubt = ", so they may be shapes rather than hands" if kind_of(name) == "sign" else ""
            lines.append(f"They follow {name} (agreement {agreement:.2f}){doubt}.")
    return lines


def _between(interval: tuple[float, float]) -> str:
    return f"95% interval {interval[0]:.0%} to {interval[1]:.0%}"
