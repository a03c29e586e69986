"""A study's findings in plain words."""

from estampage.hands.attribution import Attribution
from estampage.hands.clustering import Clustering
from estampage.hands.comparison import Comparison, Difference
from estampage.hands.leaks import kind_of, shown_column
from estampage.hands.study import Study
from estampage.hands.traits import trait_sentence
from estampage.messages import enumeration, tr, tr_later
from estampage.names import MEDIUM_NAMES, SIDE_NAMES

FOLLOWS = 0.25
RELIABLE = 0.8

_VERDICTS = {
    "distinct": tr_later("The groups by {column} can be told apart."),
    "distinct on the whole": tr_later(
        "The groups by {column} can be told apart on the whole, though not sign by sign."
    ),
    "confounded by greys": tr_later(
        "The groups by {column} can be told apart, but grey levels alone rival the result, so the difference "
        "may lie in brightness, ink or scanner rather than in the hand."
    ),
    "confounded": tr_later(
        "The groups by {column} can be told apart, but size in pixels alone rivals the result, so the "
        "difference may lie in the scans' scale rather than in the hand."
    ),
    "brightness_only": tr_later(
        "The groups by {column} differ only in brightness (their grey levels). There is no evidence of a "
        "difference of hands."
    ),
    "not_distinct": tr_later(
        "The groups by {column} cannot be told apart. That does not show that they are the same."
    ),
    "too_few": tr_later(
        "The groups by {column} have too few independent sources for any result to be significant. Give each "
        "group more values of: {held_out}."
    ),
}
_OBSTACLES = {
    "references_alike": tr_later(
        "We cannot tell to which groups the unknown samples belong: the reference groups cannot themselves "
        "be told apart."
    ),
    "references_confounded": tr_later(
        "We cannot tell to which groups the unknown samples belong: the reference groups may differ only in "
        "how they were scanned."
    ),
    "unknowns_unlike": tr_later(
        "We cannot tell to which groups the unknown samples belong: they are unlike all the references "
        "({unlike} of {count} plainly so)."
    ),
}


def headline(study: Study) -> str:
    """The verdict in a sentence or two, with the column that was compared."""
    if clustering := study.clustering:
        if clustering.stable:
            return tr("The samples fall into {count} stable clusters.", count=clustering.count)
        return tr(
            "No stable clusters were found. The division into {count} that is shown may mean nothing.",
            count=clustering.count,
        )
    assert study.comparison
    comparison = study.comparison
    case: str = comparison.verdict
    if case == "distinct" and comparison.separation.accuracy < RELIABLE:
        case = "distinct on the whole"
    elif case == "confounded" and comparison.greys_suffice:
        case = "confounded by greys"
    held_out = enumeration(map(shown_column, comparison.design.held_out))
    return tr(_VERDICTS[case], column=shown_column(study.question.by or ""), held_out=held_out)


def group_names(study: Study) -> list[str]:
    """The study's `groups` as people read them."""
    if study.clustering:
        return [tr("cluster {number}", number=number + 1) for number in range(study.clustering.count)]
    names = {"side": SIDE_NAMES, "medium": MEDIUM_NAMES}.get(study.question.by or "", {})
    return [tr(names[group]) if group in names else group for group in study.groups]


def difference_sentence(study: Study, difference: Difference) -> str:
    """Which group has most of a trait, against which has least."""
    most, least = (study.groups[at] for at in (difference.means.argmax(), difference.means.argmin()))
    return trait_sentence(difference.trait, most, least)


def evidence(study: Study) -> list[str]:
    """The figures behind the verdict, a sentence each."""
    lines = _comparison(study.comparison) if study.comparison else []
    if study.clustering:
        lines += _clustering(study, study.clustering)
    if study.comparison and study.comparison.sturdy:
        lines.append(
            tr(
                "The groups' scans differ too, in brightness or scale, so only slant and proportions were "
                "used."
            )
        )
    if study.like_with_like:
        lines.append(
            tr(
                "Each sample was set against the usual form of its {column}.",
                column=shown_column(study.like_with_like),
            )
        )
    if study.copies:
        lines.append(
            tr("Distorted copies that were embedded with the samples: {count}.", count=len(study.copies))
        )
    if study.choice:
        settings = study.choice.settings
        lines.append(
            tr(
                "The Gram-matrix loss chose {dimension} dimensions and window {window}.",
                dimension=settings.dimension,
                window=settings.window,
            )
        )
    if study.probe:
        tested = [score.support for score in study.probe.groups.values()]
        lines.append(
            tr(
                "The paper's logistic probe, on one 60/40 split, places {share:.0%}. Always naming the "
                "largest group would place {largest:.0%}.",
                share=study.probe.accuracy,
                largest=max(tested) / sum(tested),
            )
        )
    if repeats := [repeat.accuracy for repeat in study.repeats]:
        lines.append(
            tr(
                "On {count} random thirds it places {share:.0%} ({low:.0%} to {high:.0%}).",
                count=len(repeats),
                share=sum(repeats) / len(repeats),
                low=min(repeats),
                high=max(repeats),
            )
        )
    return lines


def attribution_lines(attribution: Attribution) -> list[str]:
    """What can be said of the unknown samples."""
    count, unlike = len(attribution.unlike), int(attribution.unlike.sum())
    if attribution.obstacle:
        return [tr(_OBSTACLES[attribution.obstacle], unlike=unlike, count=count)]
    lines = [tr("Placed: {placed} of {count} unknown samples.", placed=count - unlike, count=count)]
    if unlike:
        lines.append(tr("Of the other {count}, unlike all the references, we cannot tell.", count=unlike))
    return lines + [
        tr(
            "{group}: likeliest for {count}. Allowing for mistakes, its share is {share:.0%} "
            "(95% interval {low:.0%} to {high:.0%}).",
            group=group,
            count=attribution.groups.count(group),
            share=share.estimate,
            low=share.interval[0],
            high=share.interval[1],
        )
        for group, share in attribution.shares.items()
    ]


def _comparison(comparison: Comparison) -> list[str]:
    result, design = comparison.separation, comparison.design
    held_out = enumeration(
        f"{shown_column(name)} ({units.max() + 1})" for name, units in design.held_out.items()
    )
    return [
        tr(
            "Accuracy on {count} samples in {groups} groups: {accuracy:.0%} (95% interval {low:.0%} to "
            "{high:.0%}). Chance is {chance:.0%}.",
            count=len(design.labels),
            groups=len(design.groups),
            accuracy=result.accuracy,
            low=result.interval[0],
            high=result.interval[1],
            chance=result.chance,
        ),
        tr("Against shuffled labels, p = {p:.3f}.", p=result.p_value),
        tr(
            "A grey histogram alone gets {greys:.0%} (p = {greys_p:.3f}), and size in pixels alone "
            "{size:.0%} (p = {size_p:.3f}).",
            greys=comparison.histogram.accuracy,
            greys_p=comparison.histogram.p_value,
            size=comparison.size.accuracy,
            size_p=comparison.size.p_value,
        ),
        tr("Kept on one side of every split, with their numbers of values: {columns}.", columns=held_out)
        if held_out
        else tr("Nothing shows that samples share a writer or a bone, so each was taken as independent."),
    ]


def _clustering(study: Study, clustering: Clustering) -> list[str]:
    sizes = enumeration(str((clustering.labels == label).sum()) for label in range(clustering.count))
    lines = [
        tr("The clusters hold {sizes} samples.", sizes=sizes),
        tr(
            "Stability: {stability:.2f} (1 if every random half gives these clusters, 0 by chance).",
            stability=clustering.stability,
        ),
        tr("They are tighter than the pieces of one shapeless cloud.")
        if clustering.tighter_than_a_cloud
        else tr("They are no tighter than the pieces of one shapeless cloud."),
    ]
    for name, values in study.samples.columns.items():
        if (agreement := clustering.agreement(values)) >= FOLLOWS:
            template = (
                tr_later(
                    "They follow {column} (agreement {agreement:.2f}), so they may be shapes, not hands."
                )
                if kind_of(name) == "sign"
                else tr_later("They follow {column} (agreement {agreement:.2f}).")
            )
            lines.append(tr(template, column=shown_column(name), agreement=agreement))
    return lines
