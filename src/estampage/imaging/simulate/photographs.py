"""Simulated museum photographs: a piece of bone with its shadow, a ruler, a colour card and a label."""

from typing import Literal, NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

RulerStyle = Literal["blocks", "bar", "chequer", "ticks", "inches", "inch ticks", "bare", "none"]
GROUNDS = {
    "white": (240, 240, 238),
    "grey": (170, 174, 178),
    "black": (12, 12, 15),
    "blue": (45, 75, 140),
    "red": (120, 25, 35),
}
_PATCHES = ("#c22", "#ed4", "#249", "#2a5", "#c96", "#eee", "#888", "#222")
_SIZE_MM = (130, 100)


class Photograph(NamedTuple):
    colour: np.ndarray
    bone: np.ndarray
    """The true mask."""
    dpi: float


def photograph_bone(seed: int, ground: str = "grey", ruler: RulerStyle = "blocks") -> Photograph:
    """Photograph an invented piece on one of `GROUNDS`. The seed sets shapes, places, light and scale."""
    random = np.random.default_rng(seed)
    px_per_mm = random.uniform(8, 12)
    width, height = (round(side * px_per_mm) for side in _SIZE_MM)
    page = Image.new("RGB", (width, height), GROUNDS[ground])
    tilt = random.uniform(-6, 6) + 180 * (random.random() < 0.2)
    for thing, degrees, middle_mm in (
        (_ruler(ruler, px_per_mm), tilt, (random.uniform(45, 60), random.uniform(76, 85))),
        (_colour_card(px_per_mm), random.uniform(-3, 3), (random.uniform(102, 116), 35)),
        (_label(px_per_mm, random), random.uniform(-10, 10), (112, random.uniform(72, 88))),
    ):
        turned = thing.convert("RGBA").rotate(degrees, Image.Resampling.BICUBIC, expand=True)
        corner = np.multiply(middle_mm, px_per_mm) - np.divide(turned.size, 2)
        page.paste(turned, (round(corner[0]), round(corner[1])), turned)

    turns = np.sort(np.linspace(0, 2 * np.pi, 9)[:-1] + random.uniform(0, 0.6, 8))
    corners = np.exp(1j * turns) * random.uniform(0.65, 1, 8) * random.uniform(16, 32) + 52 + 38j
    edge = np.interp(np.arange(160) / 20, np.arange(8), corners, period=8) + random.normal(0, 0.15, 160)
    ring_px = (np.column_stack([edge.real, edge.imag]) * px_per_mm).astype(np.int32)
    bone = cv2.fillPoly(np.zeros((height, width), np.uint8), [ring_px], 1)

    def blurred(values: np.ndarray, sigma_mm: float) -> np.ndarray:
        return cv2.GaussianBlur(values.astype(np.float32), (0, 0), sigma_mm * px_per_mm)

    def noise(size_mm: float) -> np.ndarray:
        coarse = random.standard_normal([round(side / size_mm) for side in _SIZE_MM[::-1]], np.float32)
        return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)

    shift_px = (random.uniform(-3.5, 3.5, 2) * px_per_mm).astype(int)
    shadow = blurred(np.roll(bone, shift_px, (0, 1)), random.uniform(0.2, 1.5)) * random.uniform(0.3, 0.75)
    tone = np.array([(205, 180, 135), (150, 110, 70), (222, 208, 180), (115, 90, 60)][random.integers(4)])
    surface = tone * (1 + random.uniform(0.03, 0.08) * noise(0.3) + 0.05 * noise(5))[..., None]
    scene = np.where(bone[..., None], surface, np.asarray(page) * (1 - shadow[..., None]))
    light = 1 - random.uniform(0, 0.15) * np.linspace(0, 1, width)[:, None]
    colour = blurred(scene * light, 0.06) + 1.5 * random.standard_normal((height, width, 1), np.float32)
    return Photograph(colour.clip(0, 255).astype(np.uint8), bone, px_per_mm * 25.4)


def _ruler(style: RulerStyle, px_per_mm: float) -> Image.Image:
    """Draw a ruler on a white card of 68 by 16 mm."""
    if style == "none":
        return Image.new("RGBA", (1, 1))
    zoom = 3 * px_per_mm
    card = Image.new("L", (round(68 * zoom), round(16 * zoom)), 238)
    pen, font = ImageDraw.Draw(card), ImageFont.load_default(3.6 * zoom)

    def box(left_mm: float, width_mm: float, top_mm: float, bottom_mm: float) -> None:
        pen.rectangle([one * zoom for one in (5 + left_mm, top_mm, 5 + left_mm + width_mm, bottom_mm)], 20)

    words: dict[float, str] = {}
    if style in ("ticks", "inch ticks"):
        step_mm, per_unit, unit = (1.0, 10, "cm") if style == "ticks" else (25.4 / 16, 16, "inch")
        for tick in range(int(51 / step_mm) + 1):
            box(tick * step_mm - 0.12, 0.24, 9 + (tick % per_unit > 0) + (2 * tick % per_unit > 0), 15)
        words = {n * step_mm * per_unit: str(n) for n in range(int(51 / step_mm / per_unit) + 1)} | {58: unit}
    else:
        step_mm, count = {"inches": (12.7, 4), "bar": (5.0, 10)}.get(style, (10.0, 5))
        for block in range(count):
            if style == "chequer" or block % 2 == 0:
                box(
                    block * step_mm,
                    step_mm,
                    11 if block % 2 else 8,
                    11 + 3 * (style != "chequer" or block % 2),
                )
        words = {
            "blocks": {57.0: "cm"},
            "bar": {0.0: "0", 50.0: "50 mm"},
            "chequer": {25.0: "5 cm"},
            "inches": {0.0: "0", 25.4: "1", 52.5: "2 in"},
        }.get(style, {})
    for x_mm, word in words.items():
        pen.text(((5 + x_mm) * zoom, 5 * zoom), word, 20, font, anchor="mm")
    return card.reduce(3)


def _colour_card(px_per_mm: float) -> Image.Image:
    """Draw two columns of patches on a black card."""
    card = Image.new("RGB", (round(23 * px_per_mm), round(45 * px_per_mm)), "#181818")
    for number, patch in enumerate(_PATCHES):
        x, y = 1 + 11 * (number % 2), 1 + 11 * (number // 2)
        ImageDraw.Draw(card).rectangle([one * px_per_mm for one in (x, y, x + 10, y + 10)], patch)
    return card


def _label(px_per_mm: float, random: np.random.Generator) -> Image.Image:
    """Draw an inventory number on white, buff or black."""
    paper, ink = [("#f4f4f0", "black"), ("#d8c090", "#321"), ("#282828", "white")][random.integers(3)]
    label = Image.new("RGB", (round(26 * px_per_mm), round(11 * px_per_mm)), paper)
    middle, font = (label.width / 2, label.height / 2), ImageFont.load_default(6 * px_per_mm)
    ImageDraw.Draw(label).text(middle, f"R{random.integers(10_000, 99_999)}", ink, font, anchor="mm")
    return label
