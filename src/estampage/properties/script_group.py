"""The script group 組類: the school of carvers."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from estampage.messages import tr, tr_later
from estampage.names import fold
from estampage.properties.clues import Clues, Reason
from estampage.properties.dating import dating_stamp
from estampage.properties.dating.groups import USUAL_SHARES, period_shares
from estampage.properties.property import RUNNING_HEAD, Property, Value, read_terms

SAME, NEIGHBOURING, APART = 0.7, -1.5, -4.0
"""Log odds, set by judgement: scholars disagree above all on groups that grew out of each other."""
_NEIGHBOURS = [
    *({"师", "宾"}, {"宾", "出"}, {"出", "何"}, {"何", "黄"}),
    *({"师", "历"}, {"历", "无名"}, {"无名", "黄"}, {"何", "无名"}),
    *({"师", "子"}, {"子", "圆体"}, {"子", "妇女"}, {"圆体", "妇女"}),
]
_TRADITIONAL = str.maketrans("师宾黄历无东妇圆体", "師賓黃歷無東婦圓體")
MISPLACED = 0.005
_NOT_ROYAL = ("子", "午", "花东", "妇女", "圆体")
_TERMS = {
    r"(非王)?花(园庄)?东地?(子)?|huadong": ["花东"],
    r"非王无名|(非王)?妇女|fun[uü]": ["妇女"],
    r"(非王)?[圆劣]体|yuanti|lieti": ["圆体"],
    r"(非王)?子|\bzi\b": ["子"],
    r"(非王)?午|\bwu\b": ["午"],
    "非王|non-?royal": _NOT_ROYAL,
    r"无名?|wuming|nameless|unnamed": ["无名"],
    r"[师𠂤自]|\b(shi|dui)\b": ["师"],
    r"[宾𡧊𰌾]|\b(dian)?bin\b": ["宾"],
    r"出|\bchu\b": ["出"],
    r"事?何|\bhe\b": ["何"],
    r"黄|\bhuang\b": ["黄"],
    r"[历厤]|\bli\b": ["历"],
}
_FILLER = (
    r"[小大]字|肥笔|过渡|同版|卜辞|字体|典型?|父[乙丁]|[𡆥第组类间一二三四五草早中晚期或和及与至]|\d"
    r"|groups?|style|type|script|diviners?|transition(al)?|typical|\b(or|and|to|[a-d]|i{1,3})(?![a-z])"
)
_SUBGROUP = r"[小大]字|肥笔|过渡|典|间|父[乙丁]|[一二三四五草\d]|dian|typical|transition|\b([a-d]|i{1,3})\b"


class ScriptGroup(Property):
    name, label = "script group", tr_later("Script group")
    headings = ("script group", "组类", "类组", "组别", "字体", "字体分类", "字体类别", "group", "组")
    other_headings = (RUNNING_HEAD,)
    classes: Mapping[str, str] = {
        "师": tr_later("Shi group"),
        "宾": tr_later("Bin group"),
        "出": tr_later("Chu group"),
        "何": tr_later("He group"),
        "黄": tr_later("Huang group"),
        "历": tr_later("Li group"),
        "无名": tr_later("Nameless group"),
        "子": tr_later("Zi group"),
        "午": tr_later("Wu group"),
        "花东": tr_later("Huadong group"),
        "妇女": tr_later("Funü group"),
        "圆体": tr_later("Yuanti and Lieti groups"),
    }
    usual_shares = USUAL_SHARES
    refines = "period"
    agrees = tr_later("The script groups agree: {a} and {b}.")
    differs = tr_later("The script groups differ: {a} against {b}.")
    both_seem = tr_later("Both seem to be of the {value}.")
    limit_help = tr_later("Leave out fragments on record as of another script group.")

    @property
    def stamp(self) -> str:
        return dating_stamp()

    def read(self, text: str) -> set[str] | None:
        """Read a subgroup such as 典賓B as its group, and a transitional one such as 師賓間 as both."""
        return read_terms(re.sub("([a-zü]+)", r" \1 ", text).replace(" - ", "-"), _TERMS, _FILLER)

    def spelling(self, value: Value) -> str:
        """Return one text for 賓組 and 宾, and another for 典賓."""
        text = super().spelling(value)
        return re.sub(r"[组类\s]|group", "", text) if value.classes else text

    def subgroup(self, value: Value) -> str:
        text = re.sub(r"第?[一二三四五\d]期", "", fold(value.text))
        return self.spelling(replace(value, text=text)) if re.search(_SUBGROUP, text) else ""

    def cell(self, classes: Sequence[str], text: str = "") -> str:
        """Keep a typed subgroup. Write a group as most scholars print it, such as 賓組."""
        return text or "或".join(name.translate(_TRADITIONAL) + "組" for name in classes)

    def predict(self, clues: Clues) -> Mapping[str, Mapping[str, float]]:
        from estampage.properties.dating.model import likely_groups

        return likely_groups(clues)

    def explain(self, clues: Clues, key: str, classes: Sequence[str]) -> Sequence[Reason]:
        from estampage.properties.dating.reasons import dating_reasons

        return dating_reasons(clues.writing[key], classes, lambda group: tr(self.classes[group]))

    def narrowed(self, estimate: Mapping[str, float], known: Mapping[str, Value]) -> Mapping[str, float]:
        """Weigh the groups by a period that is on record. 合集 prints no 賓 in its appendix, 1附."""
        if not (period := known.get("period")) or not period.classes:
            return estimate
        shares = {group: max(period_shares(group)[one] for one in period.classes) for group in estimate}
        if "附" in period.text:
            shares["宾"] *= MISPLACED
        elif period.source == "number":
            shares |= {group: shares[group] * MISPLACED for group in _NOT_ROYAL}
        # However sure the machine is of another period, the record counts more.
        return {
            group: share * (estimate[group] + 0.1 * USUAL_SHARES[group]) for group, share in shares.items()
        }

    def log_odds(self, a: str, b: str) -> float:
        return SAME if a == b else NEIGHBOURING if {a, b} in _NEIGHBOURS else APART
