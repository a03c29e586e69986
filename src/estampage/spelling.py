"""When two spellings name one sign: 貞 and 贞, 㱿 and 殼, 叀 and 惠, `T0229` and `229`."""

import re
import zlib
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
# The early kings' scribes wrote 㞢 where later ones wrote 又.
_ONE_WORD = {"㞢": "又"}


def is_lost(label: str) -> bool:
    """Whether a label is empty or stands for a sign that cannot be read."""
    return set(label) <= LOST_MARKS


@lru_cache(maxsize=50_000)
def label_key(label: str) -> str:
    """One spelling for 貞 and 贞, for `T0229` and `229`, and for `G017` and `G17`."""
    folded = fold(label.strip())
    if match := _NUMBERED.fullmatch(folded):
        return match[1].removeprefix("t") + match[2] + match[3]
    return folded


@cache
def _variants() -> dict[int, str]:
    return {ord(fold(other)): fold(group[0]) for group in _ONE_SIGN.split() for other in group}


@lru_cache(maxsize=50_000)
def sign_key(label: str) -> str:
    """Like `label_key`, and one spelling for the ways to transcribe an oracle-bone sign, as 叀 and 惠."""
    return label_key(label).translate(_variants()).replace("㘡", "上甲")


def word_key(label: str) -> str:
    """Like `sign_key`, and one spelling for signs that write one word, as 㞢 and 又. Searches use it."""
    return "".join(_ONE_WORD.get(character, character) for character in sign_key(label))


def single_signs(label: str) -> list[str]:
    """The signs of a ligature (合文) such as 祖乙. Letters, digits and ⿰木目 name one sign."""
    return list(label) if len(label) > 1 and min(label) >= "\u3400" else [label]


@lru_cache(maxsize=50_000)
def codes_of(label: str) -> tuple[int, ...]:
    """A number for each sign of a label, the same in every spelling and every collection."""
    keys = [label] if is_lost(label) else single_signs(sign_key(label))
    return tuple(ord(key) if len(key) == 1 else 1 << 30 | zlib.crc32(key.encode()) >> 2 for key in keys)
