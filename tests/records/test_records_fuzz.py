"""Damaged input is read or refused, and never crashes a reader."""

import re
from contextlib import suppress
from random import Random

import pytest

from games import HABITS, sample
from hypergammon.errors import InputError
from hypergammon.game import Rules
from hypergammon.opponent.protocol import read_board
from hypergammon.records.files import read_bytes
from hypergammon.records.house_rules import Assumptions
from hypergammon.records.writer import format_mat

SPLINTERS = [
    *"()[];:\\/*-016?WB\0\x85\xb2\xe9\u0663\u0130\u017f",
    *("25", "99"),
    *("\n", " ", "\t", "9" * 5000, "-1", "66:", "(2)", "bar", "Off", "\n Game 2\n", "\n 3 point match\n"),
    *(" Doubles => 2 ", " Takes ", " Drops ", " Beavers ", " Raccoons ", " Wins 0 points ", " Resign "),
    *(
        " 00: ???? ",
        " Illegal play ",
        " Illegal play (",
        " 7) ",
        ",1712.40",
        " Wins 1004 point ",
        " and the match",
    ),
    *(
        '; [Site "BackgammonGalaxy"]',
        "16 point match",
        " Doubles => 4 ",
        ";W[]",
        "AP[playstrategy]",
        "PW[\x83\\]",
    ),
    *(
        "\n; Set Pos=-aaa------------------AAA-/1\n",
        "\n; Set Pos=a------------------------A\n",
        "\na:0 b:9\n",
    ),
    *(
        ";W[double]",
        ";B[double]",
        ";B[take]",
        ";W[drop]",
        ";CV[3]",
        ";CV[0]",
        ";CP[w]",
        ";PL[B]",
        "(;)",
        "()",
    ),
    *(
        ";AE[a:y]",
        ";AE[a:z]AW[a]AB[x]",
        ";AW[z]",
        "RE[W+]",
        "RE[B+0]",
        "MI[length:1]",
        "RU[CrawfordGame]",
        "RU[]",
    ),
]


def mutated(text, random):
    pieces = re.findall(r"\w+|\W", text) if random.random() < 0.6 else text.splitlines(keepends=True)
    for _ in range(random.randint(1, 3)):
        at = random.randrange(len(pieces) + 1)
        new = random.choice([[], [random.choice(SPLINTERS)], random.sample(pieces, min(1, len(pieces)))])
        pieces[at : at + random.choice([0, 1, 1, 2, 20])] = new
    return "".join(pieces)


def short_records():
    for name, games in (("money", slice(1, 3)), ("match5_2checkers", slice(2, 4))):
        head, *rest = re.split(r"(?= Game )", sample(f"{name}.mat"))
        yield head + "".join(rest[games])
        yield "".join(re.split(r"(?=\(;)", re.sub(r"GS\[.*", "", sample(f"{name}.sgf")))[1:][games])


@pytest.mark.parametrize("which", range(4))
def test_a_damaged_record_is_refused_or_is_a_legal_one(which):
    text, random, accepted = list(short_records())[which], Random(which), 0
    for _ in range(150):
        with suppress(InputError):
            for record in read_bytes(mutated(text, random).encode()):
                accepted += 1
                assert "Game" in format_mat(record)
                assert all(state.stakes for game in record.games for state in game.states if state.rules.cube)
    assert 0 < accepted < 150


@pytest.mark.parametrize("name", sorted(path.name for path in HABITS.iterdir() if len(path.suffixes) == 1))
def test_a_damaged_file_with_a_habit_is_refused_or_is_a_legal_record(name):
    text, random, accepted = (HABITS / name).read_text(encoding="utf-8"), Random(name), 0
    for _ in range(30):
        with suppress(InputError):
            assumed = Assumptions(money="money" in name or None)
            for record in read_bytes(mutated(text, random).encode(), assumed):
                accepted += 1
                assert "Game" in format_mat(record)
                assert all(state.stakes for game in record.games for state in game.states if state.rules.cube)
    assert 0 < accepted < 30


def test_a_damaged_board_is_refused_or_is_a_game_in_progress():
    boards, random, accepted = re.findall(r"< (.*)", sample("external_player.txt")), Random(1), 0
    for _ in range(2000):
        with suppress(InputError):
            assert read_board(mutated(random.choice(boards), random), Rules()).legal_actions()
            accepted += 1
    assert 0 < accepted < 2000
