"""The Python names that the manual documents. Arguments may be added, if they come last and have defaults."""

import inspect
from importlib.metadata import version
from pkgutil import resolve_name

import pytest

import hypergammon
import hypergammon_pipeline
from hypergammon import Position, Roll, Score, Situation, Stakes, convergence, facts, game, open_table

SIGNATURES = {
    "hypergammon": [
        "open_table(store='tables/hyper3.zarr')",
        "Table.equity(self, position, stakes=None)",
        "Table.values(self, position)",
        "Table.plays(self, position, roll=None, stakes=None)",
        "Table.cube_action(self, position, stakes=None)",
        "Table.evaluate(self, position, roll=None, stakes=None)",
        "Table.lookup(self, movers, opponents, column='equity')",
        "Table.opening_equity(self, stakes=None)",
        "Table.history(self, table='cubeless')",
        "Position(mover, opponent)",
        "Position.start(checkers=3)",
        "Position.parse(text, checkers=3)",
        "Position.swapped(self)",
        "Position.plays(self, roll)",
        "Position.after(self, roll, play)",
        "Situation(position, stakes=None, roll=None, double_offered=False, player=1, won=None)",
        "Situation.parse(text, checkers=3)",
        "Stakes(cube=1, owner='centred', jacoby=False, beavers=False, score=None)",
        "Stakes.swapped(self)",
        "Score(away, opponent_away, crawford=False)",
        "Roll(high, low)",
        "Evaluation.as_dict(self)",
    ],
    "hypergammon.game": [
        "Rules(*, checkers=3, length=0, cube=True, jacoby=False, beavers=False, crawford=True)",
        "Game.start(rules=None, score=(0, 0), crawford=False)",
        "Game.roll(self, first, second)",
        "Game.act(self, action)",
        "Game.resign(self, player, value=1)",
        "Game.next_game(self)",
        "Game.legal_actions(self)",
        "Game.seen_by(self, player)",
        "PerfectPlayer(table)",
        "PerfectPlayer.choose(self, game)",
        "PerfectPlayer.choices(self, game)",
    ],
    "hypergammon.facts": [
        "openings(table)",
        "find_records(table, top=10)",
        "Records(best_roll, worst_roll, biggest_error)",
        "Record(rank, position, roll, value, equity, best, worst)",
        "Reach(checkers=3)",
        "Reach.hardest(self)",
        "Reach.rolls(self, position)",
        "Reach.route(self, position)",
        "Turn(roll, play, position)",
    ],
    "hypergammon.met": ["match_win(score)", "take_point(score, cube=1)", "shipped_length()"],
    "hypergammon.plot": [
        "by_sweep(runs, key='residual')",
        "true_error(checkpoints)",
        "spread(checkpoints, errors=False)",
        "openings(plays)",
        "reach(counts)",
        "by_pips(mover_pips, opponent_pips, values, label)",
        "shares(chances, counts, label='chance of winning')",
        "match_equities()",
    ],
    "hypergammon.convergence": ["measure_checkpoint(store, solved)"],
    "hypergammon_pipeline": ["solve(config=None, *, client=None, **settings)"],
}


def assert_has(thing, names):
    assert [name for name in names.split() if not hasattr(thing, name)] == []


def test_the_package_and_its_metadata_agree_on_the_version():
    assert hypergammon.__version__ == version("hypergammon")


def test_the_public_names_are_exported():
    top = "open_table Table Position Situation Stakes Score Roll RankedPlay CubeAction Evaluation"
    for module, names in [
        (hypergammon, f"{top} HypergammonError"),
        (game, "Rules Game PerfectPlayer"),
        (facts, "openings find_records Records Record Reach Turn"),
        (convergence, "measure_checkpoint Checkpoint"),
    ]:
        assert set(module.__all__) >= set(names.split())
        assert_has(module, names)
    assert hypergammon_pipeline.__all__ == ["solve"]


@pytest.mark.parametrize(
    ("module", "call"), [(module, call) for module, calls in SIGNATURES.items() for call in calls]
)
def test_a_released_call_still_fits(module, call):
    name, arguments = call.removesuffix(")").split("(", 1)
    then = inspect.signature(eval(f"lambda {arguments}: None")).parameters
    now = inspect.signature(resolve_name(f"{module}:{name}")).parameters
    in_order = [key for key, each in then.items() if each.kind is each.POSITIONAL_OR_KEYWORD]
    assert list(now)[: len(in_order)] == in_order
    for key, each in then.items():
        assert now[key].kind == each.kind, key
        assert each.default is each.empty or now[key].default == each.default, key
    for key in now.keys() - then.keys():
        assert now[key].default is not now[key].empty, key


def test_positions_and_stakes_have_their_attributes():
    position, stakes = Position.start(), Stakes(2, "mover", score=Score(3, 5))
    situation = Situation(position, stakes, roll="43")
    assert_has(position, "mover opponent checkers pips finished result")
    assert_has(situation, "position stakes roll double_offered player won gnubg_id xgid")
    assert_has(stakes, "cube owner jacoby beavers score")
    assert_has(Roll(6, 5), "high low")
    assert repr(stakes.score) == "Score(away=3, opponent_away=5, crawford=False)"
    assert "<svg" in position._repr_svg_() and "<svg" in situation._repr_svg_()
    with pytest.raises(hypergammon.HypergammonError):
        Position.parse("no position")


def test_a_table_and_its_answers_have_their_attributes(store1):
    with open_table(store1) as table:
        assert isinstance(table, hypergammon.Table)
        assert_has(table, "checkers columns")
        play, cube = table.plays("13 v 20", "65")[0], table.cube_action("13 v 20")
        evaluation, sweep = table.evaluate("13 v 20", "65"), table.history()[-1]
        checkpoint = convergence.measure_checkpoint(store1, table)
    assert isinstance(play, hypergammon.RankedPlay) and isinstance(cube, hypergammon.CubeAction)
    assert isinstance(evaluation, hypergammon.Evaluation) and isinstance(checkpoint, convergence.Checkpoint)
    assert_has(play, "play position equity")
    assert_has(cube, "no_double take drop beaver double response value")
    assert_has(evaluation, "situation stakes values value cube_action plays")
    assert_has(checkpoint, "sweep residual error furthest mean_by_pips error_by_pips")
    keys = {"sweep", "residual", "rms", "changing", "opening_equity", "seconds", "extrapolated"}
    assert sweep.keys() >= keys


def test_a_game_has_its_attributes():
    state = game.Game.start(game.Rules())
    assert_has(state, "phase turn on_roll position stakes rules dice cube owner crawford score")
    assert_has(state, "over winner points score_after match_over")
    assert_has(state.rules, "checkers length cube jacoby beavers crawford")


def test_the_facts_have_their_attributes(store1):
    with open_table(store1) as table:
        records = facts.find_records(table, top=1)
    reach, record = facts.Reach(1), records.best_roll[0]
    turn = reach.route("13 v 20")[0]
    assert isinstance(records, facts.Records) and isinstance(record, facts.Record)
    assert isinstance(turn, facts.Turn)
    assert_has(records, "best_roll worst_roll biggest_error")
    assert_has(record, "rank position roll value equity best worst _repr_svg_")
    assert_has(reach, "counts shortest_game")
    assert_has(turn, "roll play position")


def test_the_shipped_match_equities_are_read():
    met = resolve_name("hypergammon.met")
    assert met.shipped_length() >= 9
    assert round(met.match_win(Score(3, 5)), 4) == 0.6206
    assert round(met.take_point(Score(3, 5), cube=1), 3) == 0.128
