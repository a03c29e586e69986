"""One name for each oracle-bone sign, across collections of drawings that spell and number them apart.

The name is the label in OBIMD's transcriptions, or the drawing's own reading for a sign that they lack.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import opencc

from estampage.exchange.tables import read_table
from estampage.names import fold


def _pairs(text: str) -> dict[str, str]:
    return dict(pair.split("=") for pair in text.split())


# Where the transcriptions use a simplified character, or the word for which the sign is only borrowed.
SHOWN_AS = _pairs(
    "祸=𡆥 殻=㱿 佑=又 晦=母 待=戠 侃=永 𫩀=柰 㘡=上甲 黄尹=黃尹 罗=羅 蛊=蠱 盖=蓋 瓒=瓚 权=權 吕=呂 恒=恆"
    " 小𫳅=小牢"
)
# Readings that several labels share, and the label whose shape the drawings show.
DRAWN_AS = _pairs(
    "又=佑 有=佑 禍=祸 骨=祸 母=晦 戠=待 殼=殻 只=獲 黃尹=黄尹 报乙=匸乙 报丙=匸丙 报丁=匸丁 内乙=內乙"
    " 歳=歲 衆=眾 册=冊 惟=隹 兹=茲 渔=漁 黄=黃 内=內 宫=宮 户=戶 兑=兌 录=彔 酒=𫹉 從=从 灾=巛"
    " 卲=御 鼍=鼉 镬=鑊"
)
# The sign for the day 巳 also writes the word 子, and 七 is cut as 甲 is. Only the context tells them apart.
SHAPED_AS = _pairs("子=巳 七=甲")
LIGATURE_PARTS = _pairs("祖=且 妣=匕 母=晦 又=佑 有=佑 祐=佑 𫳅=牢")
# Classes of the IsOBS hand copies that no named drawing matches, or that match the wrong one. Model-labelled.
COPIES = _pairs(
    "1=占 9=月 14=十 16=岳 18=待 24=在 28=賓 35=气 59=獲 62=𠬝 65=延 67=求 75=且 94=禱 99=殻 104=受 "
    "127=彡 129=啟 132=祼 134=甲 143=晦 147=𰇑 150=𠯑 156=疒 159=一 166=子 169=叶 179=収 186=峀 189=昷 "
    "193=早 195=眔 198=巳 204=㞢 217=乍 219=隹 222=二 228=祸 255=肩 258=先 268=見 289=佑 294=𫩀 298=嘉 "
    "300=叀 310=𫹉 324=御 326=𢀛 328=擒 339=三 343=夕 344=譱 348=畢 350=女 406=史 548=河 "
    "66=艱 86= 121=犬 157=狩 209=牢 233=登 354=擒"
)


@dataclass(frozen=True)
class Names:
    """How often the transcriptions use each label, and the label of each other reading."""

    frequency: Counter[str]
    other_readings: Mapping[str, str]

    @classmethod
    def read(cls, folder: Path) -> "Names":
        """From `sentences.csv` and `readings.csv`."""
        sentences = read_table(folder / "sentences.csv", required=("text",))
        frequency = Counter(label for row in sentences for label in row["text"].split() if label != "?")
        readings = read_table(folder / "readings.csv", required=("label", "also"))
        rarest_first = sorted(readings, key=lambda row: frequency[row["label"]])
        return cls(frequency, {other: row["label"] for row in rarest_first for other in row["also"].split()})

    def of(self, readings: Sequence[str], *, simplified: bool = False) -> list[str]:
        """The name for each reading. It is empty where there is no reading, or only one in Latin letters."""
        known = {**self.other_readings, **{label: label for label in self.frequency}, **DRAWN_AS}
        if not simplified:
            return ["" if one.isascii() else known.get(one, one) for one in readings]
        rarest_first = sorted(known, key=lambda reading: self.frequency[known[reading]])
        folded, traditional = {fold(one): known[one] for one in rarest_first}, opencc.OpenCC("s2t")
        return [known.get(one) or folded.get(one) or traditional.convert(one) for one in readings]
