"""The columns that Estampage knows, and what people call them."""

import re
import unicodedata

_OTHER_NAMES = {
    "file": "filename filepath path image 文件 文件名 檔案 档案 檔名 档名 檔案名稱 文件名称 路徑 路径 "
    "文件路径 檔案路徑 圖片 图片 圖像 图像 圖檔",
    "id": "編號 编号 片號 片号 著錄號 著录号 號碼 号码",
    "dpi": "ppi resolution 解析度 分辨率",
    "side": "面 正反 正反面 面別 面别",
    "medium": "媒介 介質 介质 圖像類型 图像类型 著錄形式 著录形式",
    "aliases": "alias 別名 别名 別號 别号 舊著錄 旧著录 舊著錄號 旧著录号",
    "page": "頁 页 頁碼 页码",
    "label": "標籤 标签 字頭 字头 釋字 释字 隸定 隶定",
    "text": "文本 辭條 辞条",
    "position": "位置 順序 顺序 字序",
}
_KNOWN = {other: name for name, others in _OTHER_NAMES.items() for other in (name, *others.split())}
_VOCABULARY = set(
    "".join(_KNOWN) + "合集補补懷怀特屯南甲乙丙綴缀英藏花東东村中前後后續续存佚粹京津林鐵铁菁庫库金璋掇旅北大"
    "臼拓摹本照骨龜龟腹背卜貞贞王賓宾歷历組组期武丁殷墟商周備备註注博物館馆院所人手左右äöüéèàç"
)


def familiarity(text: str) -> float:
    """The share of a text's non-ASCII characters that tables of this field tend to hold.

    A list of ids has too few characters for statistics: 合集 in GBK is also good Big5, for 磁摩.
    """
    characters = [character for character in set(text) if not character.isascii()]
    return sum(c in _VOCABULARY for c in characters) / len(characters) if characters else 1.0


def key(heading: str) -> str:
    """What two spellings of one heading share: `File Name`, `filename` and `文件名` give `file`."""
    folded = _fold(heading)
    return _KNOWN.get(folded, folded)


def is_known(heading: str) -> bool:
    return _fold(heading) in _KNOWN


def standard_names(headings: list[str], wanted: tuple[str, ...]) -> list[str]:
    """Respell known and wanted headings. Of `file` and `image`, only `file` is the file."""
    spelling = {name: name for name in _OTHER_NAMES} | {key(name): name for name in wanted}
    exact = {_fold(heading) for heading in headings}

    def respell(heading: str) -> str:
        name = spelling.get(key(heading), heading)
        return heading if _fold(name) != _fold(heading) and _fold(name) in exact else name

    return [respell(heading) for heading in headings]


def _fold(heading: str) -> str:
    return re.sub(r"[\s_\-\ufeff]+", "", unicodedata.normalize("NFKC", heading)).casefold()
