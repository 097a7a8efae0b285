"""The routes, parameters, JSON keys, flags and levels that the manual gives for the service and the bot."""

import inspect
import re

import pytest

from helpers import run
from hypergammon.game import Bot
from service import answer, client_of

RULES = "jacoby beavers crawford match_jacoby cubeless"
PARAMETERS = {
    "get eval": f"position roll cube owner score {RULES}",
    "post analyse": f"money unfinished payoffs match names {RULES}",
    "post mat": f"payoffs match names {RULES}",
    "post choose": "",
    "post games/start": "",
    "post games/act": "",
    "get status": "",
}
STATUS = (
    "version checkers payoffs tables lacking_tables money match_lengths jacoby_match_lengths match_command "
    "published solve_missing solving solve_error levels"
)
REPLY = "game action turn legal_actions over score_after match_over xgid eval_query"
FLAGS = {
    "web": "--store --checkers --solve-missing --host --port --allow-origin --allow-host",
    "play": "--level --match-jacoby",
    "serve": "--level --seed",
}


@pytest.mark.parametrize("command", FLAGS)
def test_a_command_has_its_flags(command):
    assert set(re.findall(r"--[a-z0-9-]+", run(command, "--help").out)) >= set(FLAGS[command].split())


def test_the_bot_has_its_arguments():
    defaults = {name: each.default for name, each in inspect.signature(Bot).parameters.items()}
    assert list(defaults.items())[:3] == [
        ("table", inspect.Parameter.empty),
        ("level", "perfect"),
        ("seed", None),
    ]


def test_a_route_has_its_parameters(store1):
    paths = answer(client_of(store1).get("http://localhost/openapi.json"))["paths"]
    for route, names in PARAMETERS.items():
        method, path = route.split()
        taken = {each["name"] for each in paths[f"/api/v1/{path}"][method].get("parameters", [])}
        assert taken >= set(names.split()), route


def test_bodies_and_replies_have_their_keys(store1):
    client = client_of(store1)
    status = answer(client.get("status"))
    assert status.keys() >= set(STATUS.split())
    assert status["money"].keys() >= {"cubeless", "cube", "jacoby", "jacoby_beavers"}
    rates = {level["name"]: level["error_rate"] for level in status["levels"]}
    assert (
        rates.items()
        >= {"beginner": 50, "intermediate": 25, "advanced": 12, "expert": 4, "perfect": 0}.items()
    )
    asked = {"rules": {"cube": True, "length": 0}, "score": [1, 0], "crawford": False}
    started = answer(client.post("games/start", json=asked))
    rolled = answer(client.post("games/act", json={"game": started["game"], "action": "roll 21"}))
    assert started.keys() >= set(REPLY.split()) <= rolled.keys()
    chosen = answer(client.post("choose", json={"game": rolled["game"], "level": "expert", "seed": 1}))
    assert chosen["action"] == "24/21"
