"""The simulated wearer's things, drawn large and plain enough for an image-text model to name them."""

from collections.abc import Callable
from functools import cache

from wrist_intention.simulation.canvas import Canvas, arc
from wrist_intention.streaming.samples import Floats

BLACK, DARK, GREY, SILVER, WHITE = (22, 20, 20), (62, 58, 56), (130, 126, 124), (205, 202, 200), (250, 250, 250)
BLUE, RED, GREEN, YELLOW, SKY = (200, 100, 25), (45, 45, 215), (90, 190, 60), (50, 200, 250), (245, 205, 120)


def keyboard(c: Canvas) -> None:
    c.box((1, 27), (98, 46), DARK, 2.5, 1)
    for row, letters in enumerate(("1234567890-=", "QWERTYUIOP[]", "ASDFGHJKL;'", "ZXCVBNM,./")):
        left = 4 + 2.2 * row
        for place, letter in enumerate(letters):
            c.box((left + 7.2 * place, 30 + 8.2 * row), (6.2, 7), BLACK, 1, 0.5)
            c.letter((left + 7.2 * place + 1.8, 34.6 + 8.2 * row), letter, WHITE)
        end = left + 7.2 * len(letters)
        c.box((end, 30 + 8.2 * row), (96 - end, 7), BLACK, 1, 0.5)
    for left, width in ((4, 8), (13, 7), (21, 7), (29, 40), (70, 8), (79, 8), (88, 8)):
        c.box((left, 62.8), (width, 7), BLACK, 1, 0.5)


def mouse(c: Canvas) -> None:
    c.stroke([(50, 22), *arc((62, 12), (12, 9), 180, 290), *arc((72, 0), (14, 4), 110, 0)], 1.4, BLACK, 0.5)
    c.polygon([*arc((50, 44), (21, 25), 180, 360), *arc((50, 68), (24, 29), 0, 180)], DARK, 6)
    c.stroke([(50, 19), (50, 52)], 0.8, BLACK)
    c.stroke(arc((50, 47), (21.5, 6), 0, 180), 0.8, BLACK)
    c.box((46, 27), (8, 18), BLACK, 4)
    c.box((47.6, 29), (4.8, 14), SILVER, 2.4, 1)
    for y in range(31, 43, 2):
        c.stroke([(48.3, y), (51.7, y)], 0.3, DARK)


def phone(c: Canvas) -> None:
    c.box((26, 3), (48, 94), SILVER, 7.5, 0.6)
    c.box((27, 4), (46, 92), BLACK, 6.5)
    c.box((29, 10), (42, 76), (130, 70, 40), 1, 8)
    c.box((44, 6.3), (12, 1.3), GREY, 0.6)
    c.stroke(arc((50, 91), (3, 3), 0, 360), 0.5, GREY)
    colours = (GREEN, WHITE, RED, SKY, YELLOW, BLUE, SILVER)
    for index in range(20):
        left, top = 31.3 + 10 * (index % 4), 14 + 11.5 * (index // 4) + 16 * (index > 15)
        c.box((left, top), (7.4, 7.4), colours[index % 7], 1.8)
        c.oval((left + 3.7, top + 3.7), (1.8, 1.8), colours[(index + 1) % 7])


def headphones(c: Canvas) -> None:
    c.stroke([(17, 62), *arc((50, 46), (34, 38), 180, 360), (83, 62)], 3, SILVER, 1)
    c.stroke(arc((50, 46), (33, 37), 195, 345), 8, BLACK, 2)
    for side in (-1, 1):
        c.oval((50 + side * 32, 70), (10, 18), RED, 3)
        c.oval((50 + side * 23, 71), (11, 21), BLACK, 3)
        c.oval((50 + side * 20.5, 71), (4.5, 12), DARK, 2)
    c.stroke([(20, 88), *arc((38, 90), (18, 8), 180, 60), (75, 95)], 1, BLACK)


def toothbrush(c: Canvas) -> None:
    for tuft in range(8):
        c.box((5 + 2.9 * tuft, 35 + tuft % 2), (2.4, 15), SKY if 2 < tuft < 6 else WHITE, 0.5, 0.4)
    c.stroke([(5, 51), (28, 51), (42, 52), (54, 54)], 4.2, BLUE, 1)
    c.polygon([(50, 51), *arc((78, 55), (21, 5), 240, 480), (50, 55.6)], BLUE, 1.6)
    c.stroke([(54, 54), (66, 55)], 7, BLUE, 1.6)
    c.oval((78, 54.6), (15, 2), WHITE, 0.8)
    for x in range(54, 62, 2):
        c.stroke([(x, 52.5), (x, 55.5)], 0.6, WHITE)


def toothpaste(c: Canvas) -> None:
    c.polygon([(3, 34), (72, 40), (79, 46), (79, 56), (72, 62), (3, 68)], WHITE, 3)
    c.polygon([(9, 58), (40, 52), (70, 53), (70, 61.5), (9, 67)], BLUE, 1)
    c.polygon([(9, 35), (70, 40.3), (70, 44), (40, 45), (9, 42)], RED, 1)
    for x in (3.6, 5.2, 6.8):
        c.stroke([(x, 34.6), (x, 67.4)], 0.4, GREY)
    tooth = [
        (22, 43),
        (27, 41),
        (31, 43),
        (35, 41),
        (40, 43),
        (40, 50),
        (37, 61),
        (34, 61),
        (31, 53),
        (28, 61),
        (25, 61),
    ]
    c.stroke([*tooth, (22, 50), tooth[0]], 1.6, BLUE)
    c.polygon([*tooth, (22, 50)], WHITE)
    c.box((78, 46.5), (6, 9), SILVER, 0.5, 1)
    for offset, colour in ((-2, SKY), (0, WHITE), (2, RED)):
        c.stroke([(85, 51 + offset), *arc((87, 60), (9 - offset, 9 - offset), 270, 390)], 2.3, colour, 0.5)


def notebook(c: Canvas) -> None:
    c.box((16, 5), (71, 92), BLUE, 2, 0.6)
    c.box((16, 4), (68, 90), (238, 246, 250), 1.5, 0.4)
    for y in range(16, 92, 5):
        c.stroke([(17, y), (83, y)], 0.3, (215, 170, 130))
    c.stroke([(30, 5), (30, 93)], 0.35, (120, 120, 235))
    for y in range(9, 92, 5):
        c.oval((21, y), (1.2, 1.2), DARK)
        c.stroke(arc((16.5, y), (4.5, 1.7), 100, 360), 0.9, BLACK, 0.3)


def pen(c: Canvas) -> None:
    c.polygon([(2, 50), (15, 46.4), (15, 53.6)], SILVER, 1)
    c.box((14, 46), (76, 8), BLUE, 2, 1.5)
    c.box((14, 45.6), (20, 8.8), BLACK, 2, 1.5)
    c.box((54, 45.8), (2.4, 8.4), SILVER, 0, 0.8)
    c.box((89, 47.6), (9, 4.8), SILVER, 1.5, 1)
    c.stroke([(87, 46), (86, 43), (66, 43), (63, 45)], 1.8, SILVER, 0.6)


DRAWINGS: dict[str, tuple[Callable[[Canvas], None], float]] = {
    "keyboard": (keyboard, 4),
    "mouse": (mouse, -18),
    "phone": (phone, -8),
    "headphones": (headphones, 0),
    "toothbrush": (toothbrush, -28),
    "toothpaste": (toothpaste, 15),
    "notebook": (notebook, 6),
    "pen": (pen, 35),
}
"""Each thing's drawing, and the degrees by which it is turned in the hand."""


@cache
def draw(thing: str) -> Floats:
    canvas = Canvas()
    DRAWINGS[thing][0](canvas)
    return canvas.pixels
