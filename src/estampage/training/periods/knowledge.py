"""What the handbooks of dating teach, written down by a model. All of it is model-labelled."""

from typing import NamedTuple

APPENDIX = ((21525, "师"), (21871, "子"), (22042, "圆体"), (22129, "午"), (22299, "妇女"))
"""The last number of each group in 合集's appendix to period 1. What follows is mixed."""


class Formula(NamedTuple):
    """Some ways to word one kind of inscription, and how many bones of 合集 roughly have it."""

    group: str
    bones: int
    texts: str
    """Parted by spaces. D is a day, G a day 癸, S a stem, N a diviner, M a month and P a place."""


# The corpus lacks most of the numbers under which these are printed.
FORMULAS = (
    Formula("师", 40, "D卜N貞 D卜N GN貞旬 G卜貞旬M"),
    Formula("宾", 150, "G卜N貞旬亡𡆥M D卜N貞今夕亡𡆥 G卜N貞旬亡𡆥王占曰㞢祟"),
    Formula("子", 20, "D卜N貞 D子卜貞 DN卜貞我又史"),
    Formula("午", 90, "D卜㞢歲于下乙牛 D卜御于入乙 D卜㞢歲于祖戊 D卜于石甲御 D卜㞢歲于天庚 D卜御石于父戊"),
    Formula("出", 380, "G卜N貞旬亡𡆥在M G卜N貞旬亡𡆥M G卜N貞旬亡𡆥"),
    Formula("出", 300, "D卜N貞今夕亡𡆥在M D卜N貞今夕亡𡆥 貞亡尤在M"),
    Formula("何", 400, "G卜N貞旬亡𡆥 G卜N貞旬亡𡆥M G卜貞旬亡𡆥"),
    Formula("何", 200, "D卜N貞今夕亡𡆥 D卜貞今夕亡𡆥 貞今夕不雨 貞今夕其雨"),
    Formula("何", 200, "D卜N貞王其田亡災 D卜N貞王其田往來亡災 D卜N貞王賓歲不冓雨 D卜N貞其牢 貞叀牛"),
    Formula(
        "无名", 400, "D卜王其田湄日亡災 叀P田省亡災 弜田其每 翌日S王其田P亡災永王 王其省田不冓大雨 大吉 吉"
    ),
    Formula("无名", 150, "D卜貞王其田亡災 D卜貞王其田于P亡災 G卜貞旬亡𡆥"),
    Formula("无名", 250, "叀小牢王受又 其又父甲王受又 三牢王受又 于父己父庚 其又妣辛 弜又 牢又一牛 茲用"),
    Formula("历", 520, "G貞旬亡𡆥 G貞旬亡𡆥 G貞旬亡𡆥 G歷貞旬亡𡆥 D貞亡𡆥"),
    Formula("黄", 600, "G卜貞王旬亡𡆥 G卜貞王旬亡𡆥 G卜N貞王旬亡𡆥在M G卜貞旬亡𡆥 G卜在P貞王旬亡𡆥"),
    Formula("黄", 300, "G王卜貞旬亡𡆥王占曰吉 G王卜貞旬亡𡆥王占曰大吉在M G王卜貞旬亡𡆥 G王卜在P貞旬亡𡆥"),
    Formula("黄", 300, "D卜貞王今夕亡𡆥 D卜在P貞王今夕亡𡆥 D卜貞今夕師不震"),
    Formula("黄", 400, "D卜貞王賓歲亡尤 貞王賓柰亡尤 D卜貞王賓伐亡尤 D卜貞王賓祼亡尤 D卜貞王賓彡夕亡尤"),
    Formula(
        "黄", 200, "D卜貞王田P往來亡災 D王卜貞田P往來亡災王占曰吉 D卜在P貞王步于P亡災 王來正人方 隹王十祀"
    ),
    Formula("黄", 130, "TABLE"),
    Formula("宾", 15, "TABLE"),
)
"""TABLE is a column of the table of days."""
PLACES = "喪 盂 宮 向 敦 雝 召 商 攸 雞 高 曺"


class Form(NamedTuple):
    """One way to write a sign, with its examples among the IsOBS hand copies."""

    sign: str
    name: str
    copies: str
    """The number of their class, and then their places within it."""
    usage: str
    """In how many of ten cases each group writes it so. `*` stands for the groups that are not named."""


FORMS = (
    Form("王", "no top stroke", "317: 0-11 14 17 25 32-35", "*10 花东5 出2 何1 无名0 历9 黄0"),
    Form("王", "top stroke", "317: 12 13 15 16 18-20 27 29", "*0 花东5 出8 何8 无名8 历1 黄2"),
    Form("王", "one stem", "317: 21-24 26 28 30 31", "*0 何1 无名2 黄8"),
    Form("癸", "plain", "130: 1-10 12 13 16 20 23 25-27 31 32", "*9 宾10 何8 无名8 黄2"),
    Form("癸", "crossed ends", "130: 15 18 19 21 22 24 28-30", "*1 宾0 何2 无名2 黄8"),
    Form("賓", "plain", "28: 1 8-12 14-21 29 47 55-57", "*7 宾9 出1 何1 无名1 历4 黄0"),
    Form("賓", "foot", "28: 2-7 13 22-27 30-36 49 51", "*3 宾1 出9 何9 无名9 历6 黄10"),
    Form("貞", "plain", "45: 3 5 7 9 13 15 20-23 25-28 30-32 39 40", "*10 师5 子3 花东5 午7 妇女7 圆体7 历9"),
    Form("貞", "square ears", "45: 8 10 11 16 17 24 41", "*0 师5 子7 花东5 午3 妇女3 圆体3 历1"),
    Form("未", "plain", "40: 0-7 9 12 16 20 24-26", "*7 宾9 出6 何4 无名4 历6 黄3"),
    Form("未", "further strokes", "40: 10 11 13-15 21-23", "*3 宾1 出4 何6 无名6 历4 黄7"),
    Form("午", "plain", "17: 0 1 6 7 9-11 14 23-26", "*5 宾1 出5 何6 无名5 历2 黄7"),
    Form("午", "loops", "17: 2-5 12 13 15-22", "*5 宾9 出5 何4 无名5 历8 黄3"),
    Form("酉", "plain", "341: 0 7 10-14 17 19 23 34 35 41-45", "*7 宾9 出7 何5 无名4 历5 黄2"),
    Form("酉", "further strokes", "341: 1 4 8 9 20-22 24 25 27 36 39", "*3 宾1 出3 何5 无名6 历5 黄8"),
    Form("寅", "plain", "386: 3-7 11-16 18", "*10 何7 无名7 黄1"),
    Form("寅", "further strokes", "386: 0-2 8-10", "*0 何3 无名3 黄9"),
    Form("辰", "plain", "202: 2-13 15 17 21-27 35-37", "*9 宾10 何7 无名5 历4 黄8"),
    Form("辰", "top stroke", "202: 28-33", "*1 宾0 何3 无名5 历6 黄2"),
    Form("庚", "plain", "184: 1 2 7-14 17 18 21-23 26 30-34", "*9 子3 花东3 何7 无名6 历8 黄4"),
    Form("庚", "further strokes", "184: 0 3 5 6 15 19 20 25 27-29", "*1 子7 花东7 何3 无名4 历2 黄6"),
    Form("子", "plain", "166: 8-12 28-31", "*9 师7 何8 无名7 历8 黄1"),
    Form("子", "further strokes", "166: 0-3 13-17 19 22 26", "*1 师3 何2 无名3 历2 黄9"),
    Form("辛", "plain", "29: 0 1 5-12 14-16 19 23 26 27 32-35", "*8 宾10 子3 出9 何6 无名7 黄5"),
    Form("辛", "top stroke", "29: 2 17 18 20 21 24 25 28-31", "*2 宾0 子7 出1 何4 无名3 黄5"),
    Form("不", "top stroke", "175: 2-4 7 10 12 14 15 17 19 28", "*6 师3 宾7 出8 何8 无名7 历3 黄8"),
    Form("不", "no top stroke", "175: 5 8 9 16 22-27", "*4 师7 宾3 出2 何2 无名3 历7 黄2"),
    Form("𡆥", "plain", "228: 0-30", "*10 黄1"),
    Form("𡆥", "dog", "270: 0-19", "*0 黄9"),
    Form("吉", "plain", "170: 0-10 16-22 31 32", "*9 宾10 何7 无名7 黄2"),
    Form("吉", "one stem", "170: 11-15 23-30", "*1 宾0 何3 无名3 黄8"),
    Form("叀", "plain", "300: 0-11 13-19 34-36", "*9 何6 无名6 历8 黄2"),
    Form("叀", "further strokes", "300: 21-33", "*1 何4 无名4 历2 黄8"),
)

SPELLINGS = {"0bcpbg0geh": "𡆥", "憂": "𡆥", "畎": "𡆥", "猷": "𡆥", "cdd4p6xm9e": "升", "7w3mprfyzd": "黃"}
"""Labels of the corpus and of editors that name a sign of another label."""
