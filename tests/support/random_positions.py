"""A hypothesis strategy for legal positions, rich in contact, the bar and bearing off."""

from hypothesis import strategies as st

from hypergammon import Position, Score, Situation, Stakes
from hypergammon.rules.dice import ROLLS


@st.composite
def positions(draw, checkers=(1, 2, 3, 4, 5)):
    count = draw(st.sampled_from(checkers))
    points = draw(st.sampled_from([range(26), range(7), range(17, 26), range(8, 18)]))
    mover = draw(st.lists(st.sampled_from(points), min_size=count, max_size=count))
    near = [25 - point + step for point in mover for step in range(1, 7)]
    free = [
        point for point in (*range(26), *near) if point in (0, 25) or (point < 25 and 25 - point not in mover)
    ]
    return Position(mover, draw(st.lists(st.sampled_from(free), min_size=count, max_size=count)))


@st.composite
def situations(draw):
    position = draw(positions())
    cube = draw(st.sampled_from([(1, "centred"), (2, "mover"), (64, "opponent")]))
    score = draw(st.none() | st.builds(Score, st.integers(1, 25), st.integers(1, 25)))
    roll = draw(st.none() | st.sampled_from(ROLLS))
    return Situation(position, Stakes(*cube, score=score), roll, player=draw(st.integers(0, 1)))
