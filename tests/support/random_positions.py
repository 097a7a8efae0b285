"""A hypothesis strategy for legal positions, rich in contact, the bar and bearing off."""

from hypothesis import strategies as st

from hypergammon import Position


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
