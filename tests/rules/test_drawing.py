from collections import Counter
from xml.etree import ElementTree

from hypothesis import given

from hypergammon import Position, Score, Situation, Stakes
from hypergammon.rules.dice import ROLLS
from hypergammon.rules.drawing import board_svg, board_text
from random_positions import positions

SVG = "{http://www.w3.org/2000/svg}"


def texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def test_the_text_board():
    stakes = Stakes(2, "opponent", score=Score(3, 1))
    assert str(Situation(Position.parse("bar,13,8 v bar,5"), stakes, "13")).splitlines() == [
        " +13-14-15-16-17-18------19-20-21-22-23-24-+  O  Opponent: 30 pips, 1 off, 1-away",
        " | X                | X |    O             |",
        " |                  |   |                  |",
        " |                  |   |                  |",
        " |                  |BAR|                  |  Cube on 2, owned by O",
        " |                  |   |                  |  post-Crawford",
        " |                  |   |                  |",
        " |             X    | O |                  |  X  to play 31",
        " +12-11-10--9--8--7-------6--5--4--3--2--1-+  X  On roll: 46 pips, 3-away",
    ]


@given(positions())
def test_every_checker_is_drawn_under_the_number_of_its_point(position):
    root = ElementTree.fromstring(position._repr_svg_())
    numbers, white, black = root.findall(f"{SVG}g")
    middle = int(root.get("height")) / 2

    def place(x, y):
        return x, int(y) < middle

    points = {place(text.get("x"), text.get("y")): int(text.text) for text in numbers}
    for group, side, own in ((white, position.mover, int), (black, position.opponent, lambda at: 25 - at)):
        places = [place(each.get("cx"), each.get("cy")) for each in group.findall(f"{SVG}circle")[1:]]
        drawn = [own(points[at]) if at in points else 25 for at in places]
        assert Counter(drawn + [0] * len(group.findall(f"{SVG}rect"))) == Counter(side)
    board = "".join(line[:44] for line in board_text(position).splitlines())
    assert [board.count(mark) for mark in "XO"] == [
        sum(map(bool, side)) for side in (position.mover, position.opponent)
    ]


def test_the_dice_show_the_roll():
    for roll in ROLLS:
        paths = ElementTree.fromstring(board_svg(Position.start(), roll=roll)).findall(f"{SVG}path")
        assert tuple(path.get("d").count("M") for path in paths[2:]) == roll


def test_the_cube_and_rules_are_drawn():
    assert {"64", "Jacoby"} <= {*texts(Situation(Position.start(), Stakes(64, "mover", True))._repr_svg_())}


def test_names_stay_text():
    names = ("<script>&\"'", "a\x1b[2J\nb\0")
    svg = board_svg(Position.start(), names=names)
    assert texts(svg)[-2:] == ["a [2J b : 69 pips", "<script>&\"': 69 pips"]
    assert " id=" not in svg
    assert all(line.isprintable() for line in board_text(Position.start(), names=names).split("\n"))
