"""Each trait of `strokes` in plain words: what a group shows when it has more of it than another."""

from estampage.hands.edges import AXES_DEG, LINE_ANGLES_DEG, PERCENTILES, SCALES_PX
from estampage.messages import tr, tr_later

_STROKES = {
    "horizontal": tr_later("horizontal strokes"),
    "falling": tr_later("strokes that fall to the right"),
    "upright": tr_later("upright strokes"),
    "rising": tr_later("strokes that rise to the right"),
}
_ENDS = {
    "right": tr_later("right ends"),
    "lower": tr_later("lower ends"),
    "left": tr_later("left ends"),
    "upper": tr_later("upper ends"),
}

_OF_STROKES = {
    "share of {} strokes": tr_later("{more} has more straight {part} than {less}."),
    "exactness of {} strokes": tr_later("In {more}, {part} are more often exactly true than in {less}."),
    "scatter of {} strokes": tr_later("In {more}, {part} stray further from true than in {less}."),
    "width of {} strokes": tr_later("In {more}, {part} are wider against the other strokes than in {less}."),
    "straight stretches of {} strokes, at the medium scale": tr_later(
        "In {more}, {part} are more often straight than in {less}."
    ),
    "gently bent stretches of {} strokes, at the medium scale": tr_later(
        "In {more}, {part} are more often gently curved than in {less}."
    ),
    "bent stretches of {} strokes, at the medium scale": tr_later(
        "In {more}, {part} are more often strongly curved than in {less}."
    ),
    "sharply bent stretches of {} strokes, at the medium scale": tr_later(
        "In {more}, {part} more often turn a corner than in {less}."
    ),
    "straight stretches of {} strokes, at the finest scale": tr_later(
        "In {more}, the edges of {part} are more often smooth than in {less}."
    ),
    "gently bent stretches of {} strokes, at the finest scale": tr_later(
        "In {more}, the edges of {part} are more often slightly uneven than in {less}."
    ),
    "bent stretches of {} strokes, at the finest scale": tr_later(
        "In {more}, the edges of {part} are more often rough than in {less}."
    ),
    "sharply bent stretches of {} strokes, at the finest scale": tr_later(
        "In {more}, the edges of {part} are more often jagged than in {less}."
    ),
}
_OF_ENDS = {
    "swelling of {} ends": tr_later("In {more}, strokes taper less at their {part} than in {less}."),
    "clockwise hook of {} ends": tr_later(
        "In {more}, strokes hook more clockwise at their {part} than in {less}."
    ),
}
_AT_ANGLE = tr_later("In {more}, more of the line runs at {part}° anticlockwise from level than in {less}.")
_ROUGHER = tr_later("In {more}, the edges of the strokes are rougher than in {less}.")
_CURVIER = tr_later("In {more}, the strokes curve more than in {less}.")
_CORNERS = tr_later("{more} has more sharp angles between strokes than {less}.")
_WIDER = tr_later("In {more}, the strokes are wider for the size of the sign than in {less}.")

_WHOLE = {
    "clockwise lean of horizontal strokes (degrees)": tr_later(
        "In {more}, horizontal strokes sink further to the right than in {less}."
    ),
    "clockwise lean of falling strokes (degrees)": tr_later(
        "In {more}, strokes that fall to the right are steeper than in {less}."
    ),
    "clockwise lean of upright strokes (degrees)": tr_later(
        "In {more}, upright strokes lean further to the right than in {less}."
    ),
    "clockwise lean of rising strokes (degrees)": tr_later(
        "In {more}, strokes that rise to the right are flatter than in {less}."
    ),
    "bow of horizontal strokes": tr_later("In {more}, horizontal strokes sag more than in {less}."),
    "bow of falling strokes": tr_later("In {more}, strokes that fall to the right sag more than in {less}."),
    "bow of upright strokes": tr_later("In {more}, upright strokes bow further to the left than in {less}."),
    "bow of rising strokes": tr_later("In {more}, strokes that rise to the right arch more than in {less}."),
    "tremor": tr_later("In {more}, straight strokes tremble more than in {less}."),
    "waver": tr_later("In {more}, straight strokes waver more than in {less}."),
    "stroke width against size": _WIDER,
    "usual stroke width": _WIDER,
    "weight of the usual parts": _WIDER,
    "unevenness of width": tr_later("In {more}, the width of the strokes varies more than in {less}."),
    "blots": tr_later("{more} has more blots and swellings than {less}."),
    "hairlines": tr_later("{more} has fewer hairlines than {less}."),
    "thickening downwards": tr_later("In {more}, strokes thicken more towards the foot than in {less}."),
    "thickening to the right": tr_later("In {more}, strokes thicken more towards the right than in {less}."),
    "weight of the thinnest parts": tr_later("In {more}, the thinnest strokes are bolder than in {less}."),
    "weight of the thickest parts": tr_later("In {more}, the thickest strokes are bolder than in {less}."),
    "junctions": tr_later("In {more}, strokes meet or cross more often than in {less}."),
    "free ends": tr_later("{more} has more free ends of strokes than {less}."),
    "overshoots at junctions": tr_later("In {more}, strokes more often run past a junction than in {less}."),
    "separate pieces": tr_later("In {more}, a sign falls into more separate pieces than in {less}."),
    "closed loops": tr_later("{more} has more closed loops than {less}."),
    "hooks at the ends": tr_later("In {more}, strokes more often end in a hook than in {less}."),
    "height against width": tr_later("In {more}, the signs are taller for their width than in {less}."),
    "shear of the whole sign": tr_later(
        "In {more}, the whole sign leans further to the right than in {less}."
    ),
    "length of line": tr_later("In {more}, a sign holds more line for its size than in {less}."),
    "spread of the ink": tr_later(
        "In {more}, the strokes lie further from the sign's middle than in {less}."
    ),
    "weight to the right": tr_later("In {more}, more of a sign lies on its right than in {less}."),
    "weight to the foot": tr_later("In {more}, more of a sign lies near its foot than in {less}."),
}
_TEMPLATES: dict[str, tuple[str, str | int]] = {
    **{trait: (template, "") for trait, template in _WHOLE.items()},
    **{
        trait.format(axis): (text, _STROKES[axis]) for trait, text in _OF_STROKES.items() for axis in AXES_DEG
    },
    **{trait.format(end): (text, part) for trait, text in _OF_ENDS.items() for end, part in _ENDS.items()},
    **{f"share of line at {angle}° to the horizontal": (_AT_ANGLE, angle) for angle in LINE_ANGLES_DEG},
    **{f"{scale} inner corners": (_CORNERS, "") for scale in SCALES_PX},
    **{
        f"{scale} curvature, {percent}th percentile": (_ROUGHER if scale_px <= 2 else _CURVIER, "")
        for scale, scale_px in SCALES_PX.items()
        for percent in PERCENTILES
    },
}


def trait_meaning(trait: str) -> object:
    """Equal for traits that would be told in the same words, or nearly so."""
    template, part = _TEMPLATES[trait]
    return (template, part // 36 if isinstance(part, int) else part)


def trait_sentence(trait: str, more: str, less: str) -> str:
    """Say that the group `more` has more of a trait than the group `less`."""
    template, part = _TEMPLATES[trait]
    return tr(template, more=more, less=less, part=tr(part) if part and isinstance(part, str) else part)
