"""The findspot: a site at 殷墟, a pit, or both."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from estampage.messages import tr_later
from estampage.properties.property import Property

SAME, DIFFERENT = 0.5, -1.5
"""Log odds, set by judgement: pieces of one bone have been found in different pits."""

# The first that fits counts. A site's name starts with that of the site that it lies in.
_SITES = {
    "花园庄东地": r"花(园庄)?东|huayuanzhuang\W*east|huadong",
    "花园庄南地": r"花(园庄)?南|huayuanzhuang\W*south",
    "花园庄": "花园庄|huayuanzhuang",
    "小屯南地": r"屯南|xiaotun\W*(south|nandi)|tunnan",
    "小屯西地": r"屯西|xiaotun\W*west",
    "小屯村北": r"小屯村?北|xiaotun\W*north|(?<![a-z])y[hm]\W*\d",
    "小屯村中南": "村中村?南",
    "小屯": "小屯|xiaotun|hsiao.?t.?un",
    "侯家庄": "侯家庄|houjiazhuang",
    "后冈": "后[冈岗]|hougang",
    "大司空": "大司空|dasikong",
    "周原": "周原|凤雏|zhouyuan",
    "郑州": "郑州|zhengzhou",
    "大辛庄": "大辛庄|daxinzhuang",
}
_REGION = "殷[墟虚]|安阳|河南|中国|yinxu|anyang|henan|china"
_PIT = r"(?<![a-z])(?:y(?=h))?([a-z]{1,2})[\s.-]?0*(\d+)|\b(?:pit|trench)\s+(\w+)|([a-z\d]+)\s*号?坑"


class _Spot(NamedTuple):
    """A class of findspot. Either part may be empty."""

    site: str
    pit: str

    @classmethod
    def named(cls, name: str) -> "_Spot":
        site, _, pit = name.partition(":")
        return cls(site, pit)


class Findspot(Property):
    name, label = "findspot", tr_later("Findspot")
    headings = ("findspot", "find spot", "出土地", "出土地点", "坑位", "出土坑位")
    agrees = tr_later("The findspot agrees: {a} and {b}.")
    differs = tr_later("The findspot differs: {a} against {b}.")
    limit_help = tr_later("Leave out fragments on record as found elsewhere.")

    def read(self, text: str) -> set[str] | None:
        """Read a site and its pits as classes such as `小屯村北:127`. 殷墟 or 安陽 alone says nothing."""
        site = next((name for name, pattern in _SITES.items() if re.search(pattern, text)), "")
        # H only says that it is a pit, so YH127, H127 and 127坑 are one.
        pits = {re.sub(r"^y?h?0*(?=\d)", "", "".join(parts)) for parts in re.findall(_PIT, text)}
        if site or pits:
            return {f"{site}:{pit}" for pit in pits or [""]}
        return set() if re.search(_REGION, text) else None

    def class_names(self, classes: Sequence[str]) -> str:
        return super().class_names([" ".join(_Spot.named(name)).strip() for name in classes])

    def cell(self, classes: Sequence[str], text: str = "") -> str:
        return text or self.class_names(classes)

    def includes(self, outer: str, inner: str) -> bool:
        wide, narrow = _Spot.named(outer), _Spot.named(inner)
        return self.may_coincide(outer, inner) and (
            wide.pit == narrow.pit if wide.pit else narrow.site.startswith(wide.site)
        )

    def may_coincide(self, a: str, b: str) -> bool:
        one, other = _Spot.named(a), _Spot.named(b)
        sites_agree = one.site.startswith(other.site) or other.site.startswith(one.site)
        return sites_agree and (one.pit == other.pit or not (one.pit and other.pit))

    def log_odds(self, a: str, b: str) -> float:
        if not self.may_coincide(a, b):
            return DIFFERENT
        return SAME if self.includes(a, b) and self.includes(b, a) else 0.0
