"""The columns that Estampage knows, and what people call them."""

import re
from functools import lru_cache

from estampage.names import cites_catalogue, fold

# In simplified characters and lower case, without spaces: see `_fold`.
_OTHER_NAMES = {
    "file": "filename filepath path image imagefile imagepath 文件 文件名 档案 档名 档案名称 文件名称 路径 "
    "文件路径 档案路径 图片 图像 图档 图片名 图片名称 图片文件",
    "id": "编号 片号 著录号 著录编号 号码",
    "dpi": "ppi resolution 解析度 分辨率",
    "side": "面 正反 正反面 面别",
    "medium": "媒介 介质 图像类型 著录形式",
    "aliases": "alias 别名 别号 旧著录 旧著录号",
    "page": "页 页码",
    "label": "标签 字头 释字 隶定",
    "text": "文本 辞条",
    "position": "位置 顺序 字序",
    "transcription": "释文",
}
_KNOWN = {other: name for name, others in _OTHER_NAMES.items() for other in (name, *others.split())}
_NUMBER_OF = re.compile(
    r"(\D+?)\s*(?:著[录錄][号號]|[编編片][号號]|[号號][码碼]?|[ _](?:no\.?|number|id))", re.I
)
_OWN_NUMBERS = ("甲骨", "拓片", "馆藏", "藏品", "fragment", "catalogue", "catalog", "inventory", "accession")
_MAY_HOLD_PICTURES = frozenset({"image", "图片", "图像", "图档"})
_LONGEST_HEADING = 40


def key(heading: str) -> str:
    """What two spellings of one heading share: `File Name`, `文件名` and `檔名 (file)` give `file`."""
    folded = _fold(heading)
    meanings = {_KNOWN.get(part) for part in re.split(r"[()/]", folded) if part}
    return (meanings.pop() if len(meanings) == 1 else None) or folded


def is_known(heading: str) -> bool:
    return key(heading) in _OTHER_NAMES or catalogue_of(heading) is not None


def catalogue_of(heading: str) -> str | None:
    """Whose numbers a column holds: 合集 for `合集號`, "" for `館藏號`, and None for any other column."""
    if len(heading) > _LONGEST_HEADING:
        return None
    if _fold(heading) == "fragment":
        return ""
    if not (match := _NUMBER_OF.fullmatch(heading.strip())):
        return None
    title = match[1].strip("《》〈〉 ")
    return title if cites_catalogue(f"{title}1") else "" if _fold(title) in _OWN_NUMBERS else None


def standard_names(headings: list[str], wanted: tuple[str, ...]) -> list[str]:
    """Respell known and wanted headings. Of 文件名 and 圖片, only the first is `file`."""
    spelling = {name: name for name in _OTHER_NAMES} | {key(name): name for name in wanted}
    exact = {_fold(heading) for heading in headings}

    has_file_names = any(key(one) == "file" for one in exact - _MAY_HOLD_PICTURES)

    def respell(heading: str) -> str:
        if has_file_names and _fold(heading) in _MAY_HOLD_PICTURES:
            return heading
        name = spelling.get(key(heading), heading)
        return heading if _fold(name) != _fold(heading) and _fold(name) in exact else name

    return [respell(heading) for heading in headings]


@lru_cache(maxsize=4096)
def _fold(heading: str) -> str:
    text = heading[: 10 * _LONGEST_HEADING].encode(errors="replace").decode()
    return re.sub(r"[\s_\-\ufeff\u200b]+", "", fold(text)).rstrip("*:")
