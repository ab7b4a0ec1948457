"""The table as an RGB array, for `render_mode="rgb_array"`."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from manille_env.cards import Action
from manille_env.game import Game
from manille_env.rendering import hand_as_seen, heading, standing, verdict
from manille_env.view import View

_SIZE = (720, 448)
_CARD_WIDTH, _CARD_HEIGHT, _ROW_HEIGHT = 44, 64, 80
_FELT, _BACK, _RED, _GOLD = "#1d5c3a", "#27408b", "#c0182b", "#ffd75e"

# A suit's sign, in a box from -10 to 10: one polygon, and discs as (x, y, radius).
_STEM = [(0, 0), (-4, 10), (4, 10), (0, 0)]
_SIGNS: dict[str, tuple[list[tuple[int, int]], list[tuple[int, int, int]]]] = {
    "C": (_STEM, [(0, -6, 4), (-5, 2, 4), (5, 2, 4), (0, 0, 2)]),
    "D": ([(0, -10), (8, 0), (0, 10), (-8, 0)], []),
    "H": ([(-9, -1), (0, 10), (9, -1), (0, -4)], [(-5, -4, 5), (5, -4, 5)]),
    "S": ([(0, -10), (-8, -1), *_STEM, (8, -1)], [(-5, 2, 4), (5, 2, 4)]),
}


def picture(seen: Game | View) -> np.ndarray:
    """A row a seat: its hand, and on the right its card in the current or the last trick."""
    image = Image.new("RGB", _SIZE, _FELT)
    pen = ImageDraw.Draw(image)
    pen.font = ImageFont.load_default(17)
    trick = seen.trick or (seen.tricks[-1] if seen.tricks else None)
    pen.text((16, 14), heading(seen))
    pen.text((642, 26), "trick" if seen.trick else "last trick" if trick else "", anchor="mt")
    for seat in range(4):
        top = 56 + seat * _ROW_HEIGHT
        label = f"seat {seat}" + ("\ndeals" if seat == seen.dealer else "")
        pen.text((16, top + 12), label, _GOLD if seat == seen.turn and not seen.deal_over else None)
        for index, card in enumerate(hand_as_seen(seen, seat)):
            _draw_card(pen, card, 88 + index * (_CARD_WIDTH + 4), top)
        if trick and (place := (seat - trick.leader) % 4) < len(trick.cards):
            _draw_card(pen, trick.cards[place], 620, top, _GOLD if seat == trick.winner else None)
    pen.text((16, 384), standing(seen) + ("\n" + verdict(seen) if seen.deal_over else ""))
    return np.array(image)


def _draw_card(
    pen: ImageDraw.ImageDraw, card: Action | None, left: int, top: int, edge: str | None = None
) -> None:
    box = (left, top, left + _CARD_WIDTH, top + _CARD_HEIGHT)
    pen.rounded_rectangle(box, 5, _BACK if card is None else "white", edge or "white", width=3)
    if card is None:
        return
    rank, suit = card.name[:-1], card.name[-1]
    ink, x, y = _RED if suit in "DH" else "black", left + _CARD_WIDTH // 2, top + 43
    pen.text((x, top + 10), rank, ink, anchor="mt")
    outline, discs = _SIGNS[suit]
    pen.polygon([(x + dx, y + dy) for dx, dy in outline], ink)
    for dx, dy, radius in discs:
        pen.ellipse((x + dx - radius, y + dy - radius, x + dx + radius, y + dy + radius), ink)
