"""The period: the five of 董作賓, by number or by king."""

import re
from collections.abc import Mapping, Sequence

from estampage.messages import tr, tr_later
from estampage.properties.clues import Clues, Reason
from estampage.properties.dating import dating_stamp
from estampage.properties.dating.groups import PERIOD_OF, USUAL_SHARES, period_shares, periods_of
from estampage.properties.numbers import period_of
from estampage.properties.property import RUNNING_HEAD, Property, Value

SAME, NEIGHBOURING, APART = 0.3, -1.5, -3.0
"""Log odds, set by judgement: catalogues often disagree on periods that follow each other."""
_NEIGHBOURS = [{"1", "2"}, {"2", "3"}, {"3", "4"}, {"3", "5"}, {"4", "5"}, {"1", "4"}]
"""The last because 合集 prints the group 歷 under period 4, and some of the group 師 under period 1."""

# Period 4 comes first, because 文武丁 is not 武丁.
_NAMES = {
    "4": r"武乙|文武?丁|武文|太丁|wu[ -]?yi|wen[ -]?(wu[ -]?)?[dt]ing|四|\biv(?=[ab]?\b)",
    "1": r"武丁(及?[以之]前)?|盘庚|小辛|小乙|wu[ -]?[dt]ing|一|\bi(?=[ab]?\b)",
    "2": r"[祖且]?庚甲|[祖且][庚甲]|[zt]s?u[ -]?([gk]eng|jia|chia)|二|\bii(?=[ab]?\b)",
    "3": r"[廪禀]辛|[廪禀]康|[康庚]丁|lin[ -]?[xh]s?in|[kg](ang|eng)[ -]?ding|三|\biii(?=[ab]?\b)",
    "5": r"帝?乙辛|帝[乙辛]|纣王?|[dt]i[ -]?(yi|xin|hsin)|五|\bv(?=[ab]?\b)",
}
_DYNASTY = r"(late )?(shang|yin|anyang)( dynasty)?|晚?[殷商]+[代朝]?([晚后]期)?"
_YEARS = r"(ca?\.?|约)?\s*(公元|西元)?前?\s*1\d{3}\s*年?|\bb\.?c\.?(e\.?)?|\d\d(th|世纪)|centur(y|ies)"
_SCRIPT_GROUP = r"[^\W\da-z期]{1,3}[组类]([一二三]类)?"
_THROUGH = r"[-‐‑–—―~〜至到]+|\bto\b"
_FILLER = (
    r"periods?|phase|reigns?|kings?|early|late|\b(of|or|and|the|[ab]|st|nd|rd|th)\b"
    r"|董作宾|甲骨文?|卜辞|[第期附时代王世早中晚前后末初或和及与之间际]"
)


class Period(Property):
    name, label = "period", tr_later("Period")
    headings = ("period", "时期", "分期", "期", "期别", "断代")
    other_headings = (RUNNING_HEAD,)
    classes: Mapping[str, str] = {number: number for number in "12345"}
    usual_shares: Mapping[str, float] = periods_of(USUAL_SHARES)
    agrees = tr_later("The period agrees: {a} and {b}.")
    differs = tr_later("The period differs: {a} against {b}.")
    both_seem = tr_later("Both seem to be of period {value}.")
    limit_help = tr_later("Leave out fragments on record as of another period.")

    @property
    def stamp(self) -> str:
        return dating_stamp()

    def read(self, text: str) -> set[str] | None:
        """Read numerals, kings and ranges of either. The dynasty alone allows every period."""
        text, dynasties = re.subn(_DYNASTY, " ", text)
        text = re.sub(f"{_YEARS}|{_SCRIPT_GROUP}", " ", text)
        text = re.sub(r"(?<!\d)0?([1-5])(\.0)?(?!\d)", r" \1 ", text)
        text = re.sub("([a-z]+)", r" \1 ", text)  # Chinese characters count as letters for \b.
        text = re.sub(r"\s+", " ", text).replace(" - ", "-")
        for number, pattern in _NAMES.items():
            text = re.sub(pattern, f" {number} ", text)
        text = re.sub(rf"{_FILLER}|[^\w-]", " ", re.sub(_THROUGH, "-", text))
        if not re.fullmatch(r"([\s-]|\b[1-5]\b)*", text):
            return None
        periods = set(re.findall("[1-5]", text))
        for ends in re.findall(r"([1-5])\s*-\s*(?=([1-5]))", text):
            periods |= {number for number in self.classes if min(ends) <= number <= max(ends)}
        return periods or (set(self.classes) if dynasties else None)

    def spelling(self, value: Value) -> str:
        """Return one text for 武丁, 第一期 and I, and others for 1附 and 武丁晚期."""
        text = super().spelling(value)
        finer = re.findall(r"[附早中晚前后末初]|early|late|(?<=[\div])[ab]\b", re.sub(_DYNASTY, "", text))
        return " ".join([*value.classes, *finer]) if value.classes else text

    def cell(self, classes: Sequence[str], text: str = "") -> str:
        return "/".join(classes)

    def choices(self) -> list[tuple[str, str]]:
        return [(number, tr("Period {period}", period=number)) for number in self.classes]

    def from_number(self, id_: str, book: str) -> str:
        return period_of(id_, book) or ""

    def predict(self, clues: Clues) -> Mapping[str, Mapping[str, float]]:
        from estampage.properties.dating.model import likely_groups

        return {key: periods_of(own) for key, own in likely_groups(clues).items()}

    def explain(self, clues: Clues, key: str, classes: Sequence[str]) -> Sequence[Reason]:
        from estampage.properties.dating.reasons import dating_reasons

        groups = [group for group, period in PERIOD_OF.items() if period in classes]
        return dating_reasons(
            clues.writing[key], groups, lambda group: tr("period {period}", period=PERIOD_OF[group])
        )

    def narrowed(self, estimate: Mapping[str, float], known: Mapping[str, Value]) -> Mapping[str, float]:
        """Follow the script group. Where that is on record, the estimate only settles a choice."""
        if not (group := known.get("script group")) or not (groups := group.classes):
            return estimate
        if group.source == "machine":
            return periods_of(dict(group.probabilities))
        shares = {period: max(period_shares(one)[period] for one in groups) for period in self.classes}
        return {period: share * (estimate[period] + 0.1) for period, share in shares.items()}

    def log_odds(self, a: str, b: str) -> float:
        return SAME if a == b else NEIGHBOURING if {a, b} in _NEIGHBOURS else APART
