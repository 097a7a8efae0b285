"""The page's own routes give the command line's figures."""

import base64
import re

import pytest

from games import SAMPLES, played
from helpers import ROOT, run
from hypergammon import open_table
from hypergammon.analysis import analyse
from hypergammon.game import Game, Rules
from hypergammon.records import to_mat
from hypergammon.web.limits import MAX_BODY, MAX_GAMES
from service import answer, client_of, refused, state

STATIC = ROOT / "solver" / "hypergammon" / "web" / "static"


@pytest.fixture(scope="module")
def client(store2):
    with client_of(store2) as client:
        yield client


@pytest.fixture(scope="module")
def session():
    """Three games of random play: their states, and their record."""
    games = played(Rules(checkers=2, beavers=True), 3, seed=5).games
    states = [each for game in games for each in game.states]
    return games, to_mat(states).encode()


def files(*named):
    return {"files": [{"name": name, "content": base64.b64encode(data).decode()} for name, data in named]}


def explore(client, **parameters):
    return answer(client.get("page/position", params=parameters))


def test_each_choice_costs_what_the_analysis_finds(client, store2, session):
    games, record = session
    graded = analyse(open_table(store2), record).as_dict()["games"]
    for game, expected in zip(games, graded, strict=True):
        found = []
        for _, before, after in game.steps():
            choices = answer(client.post("page/decision", json={"game": state(before)}))["choices"]
            assert not choices or {each["action"] for each in choices} == set(before.legal_actions())
            found += [(each["name"], each["loss"]) for each in choices if each["action"] == str(after.last)]
        assert found == [(each["chosen"], pytest.approx(each["loss"])) for each in expected["decisions"]]


def test_a_review_has_the_totals_and_the_mistakes_of_analyse(client, store2, session):
    expected = analyse(open_table(store2), session[1]).as_dict()
    found = answer(client.post("page/review", json=files(("a.mat", session[1]), ("b.mat", b""))))
    assert found["players"] == expected["players"]
    assert found["failures"] == ["b.mat: the file is empty."]
    for game, graded in zip(found["games"], expected["games"], strict=True):
        assert game["equities"][-1] == graded["points"] * (-1 if graded["winner"] else 1)
        mistakes = [
            (each["chosen"]["name"], each["best"]["name"], each["chosen"]["loss"])
            for each in game["mistakes"]
        ]
        assert mistakes == [
            (each["chosen"], each["best"], each["loss"]) for each in graded["decisions"] if each["loss"]
        ]
        for each in game["mistakes"]:
            before, after = game["equities"][each["event"] :][:2]
            lost = (after - before if each["player"] else before - after) / each["game"]["cube"]
            assert lost == pytest.approx(each["chosen"]["loss"])


def test_a_review_says_what_it_lacks_and_keeps_to_the_limit_of_games(client):
    match = ("m.mat", (SAMPLES / "match5_2checkers.mat").read_bytes())
    assert "--match 5" in answer(client.post("page/review", json=files(match)))["failures"][0]
    many = ("many.mat", b"0 point match\n" + b"Game 1\nAnn : 0  Bob : 0\n 1) 21: 24/21  Resign\n" * MAX_GAMES)
    assert "1,000 games" in refused(client.post("page/review", json=files(many, match)), 413)
    assert "base64" in refused(
        client.post("page/review", json={"files": [{"name": "", "content": "A"}]}), 400
    )


def test_the_most_that_the_page_sends_for_review_is_within_the_limit():
    most = int(re.search(r"MOST_BYTES = (\w+)", (STATIC / "js/review/files.js").read_text())[1])
    assert 0.9 * MAX_BODY < most * 4 / 3 < MAX_BODY


def test_a_position_has_the_figures_of_eval_and_its_address_gives_it_again(client, store2):
    xgid = "XGID=-----a--A----A-----a------:1:-1:-1:53:0:0:1:0:10"
    found, expected = explore(client, position=xgid), run("eval", xgid, "--store", store2, "--json").json
    verdict = found["verdict"]
    assert (found["xgid"], found["top"], verdict["value"]) == (xgid, True, expected["cubeful_equity"])
    assert [(each["name"], each["value"]) for each in verdict["plays"]] == [
        (each["play"], each["equity"]) for each in expected["plays"]
    ]
    assert verdict["cube_action"]["options"]["double, take"] == expected["cube_action"]["take"]
    assert explore(client, **found["address"]) == found
    for play in verdict["plays"]:
        after = explore(client, **play["leads_to"])
        assert (after["top"], after["roll"], after["stakes"]["owner"]) == (False, None, "opponent")
        assert after["verdict"]["value"] == pytest.approx(-play["value"])
        assert after["verdict"]["values"]["win"] == pytest.approx(1 - play["win"])
    taken = explore(client, **verdict["cube_action"]["taken"])
    assert 2 * taken["verdict"]["value"] == pytest.approx(expected["cube_action"]["take"])


def test_a_score_that_is_not_solved_still_gives_the_board_and_says_what_to_run(client):
    found = explore(client, score="4,1", crawford=True)
    assert found["verdict"] is None and "hypergammon solve" in found["unsolved"]
    assert found["turned"] == {
        "position": "24,23 v 24,23",
        "cube": "1",
        "score": "1,4",
        "crawford": "true",
        "top": "true",
    }
    assert "no point 26" in refused(client.get("page/position", params={"position": "26 v 3"}), 400)


def test_a_store_with_no_cube_leaves_an_ids_cube_out(visits2):
    with client_of(visits2) as client:
        found = explore(client, position="IAAQAAQBAAAAAA:cIkOAAAAAAAE")
    assert found["address"] == {"position": "13,8 v 20,6", "roll": "53", "cubeless": "true"}
    assert found["verdict"]["plays"][0]["value"] == pytest.approx(0.632, abs=1e-3)


@pytest.mark.parametrize(("topic", "most"), [("play", 0.06), ("cube", 0.12)])
def test_a_question_is_close_and_of_its_topic_and_its_seed_repeats_it(client, topic, most):
    asked = {"game": state(Game.start(Rules(checkers=2))), "topic": topic}
    games = [answer(client.post("page/question", json=asked | {"seed": seed})) for seed in (1, 2, 3, 1)]
    assert games[0] == games[3] != games[1]
    for game in games:
        assert (game["phase"] == "play") == (topic == "play")
        assert (
            0.005 <= answer(client.post("page/decision", json={"game": game}))["choices"][1]["loss"] <= most
        )


def test_a_question_that_cannot_be_is_refused(client):
    asked = {"game": state(Game.start(Rules(checkers=2, cube=False))), "topic": "cube", "seed": 1}
    assert "no cube decisions" in refused(client.post("page/question", json=asked), 400)


def test_no_module_of_the_page_parses_markup_or_names_another_site():
    sources = {path: path.read_text() for path in STATIC.rglob("*.*")}
    assert len(sources) > 30
    for path, text in sources.items():
        assert not re.search(r"(inner|outer|Adjacent)HTML|DOMParser|document\.write|\beval\(", text), path
        assert set(re.findall(r"https?://[^\"'\s]+", text)) <= {"http://www.w3.org/2000/svg"}, path
