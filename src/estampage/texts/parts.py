"""The parts of the formula in an inscription as it was typed."""

from estampage.messages import tr_later
from estampage.texts.corpus import coded_signs, formula_input
from estampage.texts.formula import PartName, parts_of

PART_NAMES: dict[PartName, str] = {
    "date": tr_later("Day:"),
    "diviner": tr_later("Diviner:"),
    "place": tr_later("Place:"),
    "charge": tr_later("Charge:"),
    "prognostication": tr_later("Prognostication:"),
    "outcome": tr_later("Outcome:"),
    "month": tr_later("Month:"),
    "postscript": tr_later("Postscript:"),
    "cracks": tr_later("Cracks:"),
}


def typed_parts(inscription: str) -> dict[PartName, str]:
    """Part an inscription into its date, diviner, charge and so on, without the punctuation and glosses.

    What the editor restored stays in brackets. 卜 and 貞 are left out.
    """
    signs, parts = coded_signs(inscription), dict[PartName, str]()
    for name, first, after in parts_of(*formula_input(signs)):
        if name != "preface":
            own = dict.fromkeys(sign.typed for sign in signs[first:after])
            written = (f"［{one.label}］" if one.state == "restored" else one.label for one in own)
            parts[name] = parts.get(name, "") + "".join(written).replace("］［", "")
    return parts
