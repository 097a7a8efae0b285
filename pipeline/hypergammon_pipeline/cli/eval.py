"""`hypergammon eval`: one position's values, cube action and plays."""

from __future__ import annotations

import argparse
from dataclasses import replace

from hypergammon.errors import InputError
from hypergammon.rules.ids import Situation
from hypergammon.rules.notation import parse_roll
from hypergammon.rules.stakes import Stakes, parse_score
from hypergammon.storage.files.folder import open_files
from hypergammon.storage.zarr.manifest import find_manifest, read_manifest
from hypergammon_pipeline.cli import common

_STAKES_FLAGS = ("cube", "owner", "jacoby", "beavers", "score", "crawford")


def _owner(text: str) -> str:
    return text.strip().lower().replace("centered", "centred")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "position",
        nargs="+",
        help="'24,17,15 v 23,13,13' (side on roll first), a GNU Backgammon ID or an XGID",
    )
    parser.add_argument("--roll", help="rank the plays of this roll, such as 65")
    stakes = parser.add_argument_group(
        "stakes", "These override an ID's. With none at all, plays are cubeless."
    )
    switch = argparse.BooleanOptionalAction
    stakes.add_argument("--cube", type=int, metavar="N", help="the cube's value (default: 1, or 2 if owned)")
    stakes.add_argument("--owner", type=_owner, choices=("centred", "mover", "opponent"), help="of the cube")
    stakes.add_argument("--jacoby", action=switch, help="gammons count only once the cube is turned")
    stakes.add_argument("--beavers", action=switch, help="a double may be beavered")
    stakes.add_argument("--score", metavar="A,B", help="the side on roll is A-away, and its opponent B-away")
    stakes.add_argument("--crawford", action=switch, help="this is the Crawford game")
    stakes.add_argument("--cubeless", action="store_true", help="ignore an ID's cube and score")
    common.add_store(parser)
    common.add_solve_missing(parser)
    common.add_json(parser)


def _typed_stakes(arguments: argparse.Namespace, carried: Stakes) -> Stakes | None:
    """The flags laid over an ID's stakes, or None if there are no flags."""
    typed = {name: value for name in _STAKES_FLAGS if (value := getattr(arguments, name)) is not None}
    if not typed:
        return None
    if arguments.cubeless:
        raise InputError(f"--cubeless cannot go with --{next(iter(typed))}.")
    crawford = typed.pop("crawford", None)
    if "score" in typed:
        typed = {
            "jacoby": False,
            "beavers": False,
            **typed,
            "score": parse_score(typed["score"], bool(crawford)),
        }
    elif carried.score and crawford is not None:
        typed["score"] = replace(carried.score, crawford=crawford)
    elif crawford:
        raise InputError("--crawford needs a match score: add --score A,B.")
    if "owner" in typed:
        typed.setdefault("cube", 1 if typed["owner"] == "centred" else max(carried.cube, 2))
    return replace(carried, **typed)


def run(arguments: argparse.Namespace) -> None:
    files = open_files(arguments.store)
    manifest = find_manifest(files) if arguments.solve_missing else read_manifest(files)
    situation = Situation.parse(" ".join(arguments.position), manifest.checkers if manifest else 3)
    stakes = _typed_stakes(arguments, situation.stakes or Stakes())
    if arguments.roll is not None:
        situation = replace(situation, roll=parse_roll(arguments.roll))
    if arguments.cubeless:
        situation = Situation(situation.position, roll=situation.roll, player=situation.player)
    wanted = stakes or situation.stakes
    needed = [wanted] if wanted and wanted.score else [None, wanted]
    table = common.open_for(
        arguments.store, needed if arguments.solve_missing else [], arguments.solve_missing
    )
    evaluation = table.evaluate(situation, stakes=stakes)
    if arguments.json:
        common.print_json(evaluation.as_dict())
    else:
        print(evaluation)
