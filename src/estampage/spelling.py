"""When two spellings name one sign: 貞 and 贞, 㱿 and 殼, 叀 and 惠, `T0229` and `229`."""

import re
import zlib
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

from estampage.names import fold

LOST_MARKS = frozenset("?？□■☐…×〓")
_NUMBERED = re.compile(r"([a-z]{0,2}?)0*(\d+)([a-z]*)")

# Each group is one oracle-bone sign, as editors transcribe it (隸定) or interpret it (釋讀). Signs that
# merely share a shape, such as 月 and 夕 or 子 and 巳, are different words and stay apart.
_ONE_SIGN = """
㱿殻殼𣪊 賓𡧊𰌾 又有侑佑祐 叀惠 隹唯惟 亡無 且祖 匕妣 帚婦 乎呼 以㠯 在才 中仲 乍作 伯白 勿匁 禍𡆥
尞燎 冓遘 禱𠦪 祼灌 翌翼𦐇 茲兹𢆶 啟启啓 延𢓊 彡肜 㝵得𠭁 獲隻 擒禽 狩獸 疒疾 乞迄气 爯偁 艱囏㛸 御禦
貯賈 収廾𠬞 匚匸報 埶藝 埜野 墉郭 啚鄙 廼迺 暮莫 望朢𦣠 沈沉 敦𦎫𦎧 薛辥 箙𤰇 遲𢕌 龝秋 鄉饗 阜阝 飮飲㱃 高髙
吕呂 玨珏 雞鷄 明朙 棄弃 竝並 厷肱 暴虣 朕𦨗 旋㫌 散㪔 爽奭 昷殟 登𤼷 途𣥳 雪䨮 寢𡨦 射䠶 旁㕫 更㪅 河𣵣 焦𤓪
卅丗 廿卄 羌羗 眾衆 黃黄 歲歳 爭争 尸夷 冊册 往𰙝 師𠂤 巛災灾𢦏𢦔
"""
# Each group writes one word, by signs or readings that the shipped models tell apart. The early kings'
# scribes wrote 㞢 where later ones wrote 又.
_ONE_WORD = "又㞢屮 戓馘𪭑 勿𢎥 災𡿧 酒𫹉 左𠂇 廩㐭 齒𠚕 啟𢼄"
# Text that is copied from a PDF has radicals for characters. These are the equivalents that Unicode gives
# for U+2E81 to U+2EF3, which normalisation leaves alone.
_RADICALS = (
    "厂乛乚乙亻冂𠘨刀刂卜㔾小小兀尣尢𡯂巳幺彑𫜹忄心扌攵\u2e9a旡日月歺母民氵氺灬爫爫丬牛犭"
    "王𤴔目示礻𥫗糹纟罓罒㓁冗𦉫羊𦍌𦍋耂肀聿肉𦥑艹艹艹虎衤覀西见角𧢲讠贝𧾷车辶辶辶邑钅"
    "長镸长门𨸏阝雨青韦页风飞食𩙿飠饣𩠐马骨鬼鱼鸟卤麦黄黾斉齐歯齿竜龙龜亀龟"
)
_SELECTORS = (*range(0xFE00, 0xFE10), *range(0xE0100, 0xE01F0))
_PLAIN = dict(enumerate(_RADICALS, 0x2E81)) | dict.fromkeys(_SELECTORS)


def is_lost(label: str) -> bool:
    """Whether a label is empty or stands for a sign that cannot be read."""
    return set(label) <= LOST_MARKS


@lru_cache(maxsize=50_000)
def label_key(label: str) -> str:
    """Give one spelling for 貞 and 贞, for a character and its radical or glyph, for `T0229` and `229`."""
    folded = fold(label.strip().translate(_PLAIN))
    if match := _NUMBERED.fullmatch(folded):
        return match[1].removeprefix("t") + match[2] + match[3]
    return folded


@cache
def _sign_spellings() -> dict[int, str]:
    return {ord(fold(other)): fold(group[0]) for group in _ONE_SIGN.split() for other in group}


@lru_cache(maxsize=50_000)
def sign_key(label: str) -> str:
    """Like `label_key`, and one spelling for the ways to transcribe an oracle-bone sign, as 叀 and 惠."""
    return label_key(label).translate(_sign_spellings()).replace("㘡", "上甲")


def word_key(label: str) -> str:
    """Like `sign_key`, and one spelling for signs that write one word, as 㞢 and 又."""
    return sign_key(label).translate(shipped_variants().words)


def single_signs(label: str) -> list[str]:
    """The signs of a ligature (合文) such as 祖乙. Letters, digits and ⿰木目 name one sign."""
    return list(label) if len(label) > 1 and min(label) >= "\u3400" else [label]


@lru_cache(maxsize=50_000)
def codes_of(label: str) -> tuple[int, ...]:
    """A number for each sign of a label, the same in every spelling and every collection."""
    keys = [label] if is_lost(label) else single_signs(sign_key(label))
    return tuple(ord(key) if len(key) == 1 else 1 << 30 | zlib.crc32(key.encode()) >> 2 for key in keys)


class Variants:
    """Which signs a search takes for one word: the shipped groups, and a collection's own."""

    def __init__(self, groups: Iterable[Sequence[str]] = ()) -> None:
        self.words: dict[int, int] = {}
        """The code of the word that each sign writes, where that is not its own."""
        for group in (*_ONE_WORD.split(), *groups):
            first, *others = (self.of_label(label)[0] for label in group)
            self.words = {code: first if word in others else word for code, word in self.words.items()}
            self.words |= {word: first for word in others if word != first}

    def of_label(self, label: str) -> tuple[int, ...]:
        """Give the word of each sign of a label."""
        return tuple(self.words.get(code, code) for code in codes_of(label))


@cache
def shipped_variants() -> Variants:
    return Variants()
