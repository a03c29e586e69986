import pytest

from estampage.imaging.pages.runs import NumberReading, check_run


def readings(numbers):
    return [one if isinstance(one, NumberReading) else NumberReading("", one) for one in numbers]


def doubts(page, before=(), after=()):
    checked = check_run(readings(page), readings(before), readings(after))
    return {place: found for place, found in enumerate(checked) if found[0]}


def test_a_number_far_from_the_run_is_doubted_and_the_one_lacking_is_offered():
    assert doubts([5601, 5602, 5803, 5604, 5605, 5606]) == {2: ("out_of_run", 5603)}


def test_a_number_that_belongs_on_an_earlier_page_is_doubted():
    before = [number for number in range(5550, 5574) if number != 5557]
    assert doubts([5574, 5575, 5576, 5557, 5578], before) == {3: ("out_of_run", 5577)}


def test_a_run_may_jump_at_the_start_or_end_of_a_page():
    assert doubts([59, 80, 81, 82, 83, 120], range(50, 59), range(121, 130)) == {}


def test_numbers_in_no_order_are_taken_as_read():
    assert doubts([5601, 20043, 177, 5733, 20011, 12, 9000]) == {}


def test_a_repeated_number_is_doubted_unless_it_is_another_view():
    assert set(doubts([11, 12, 12, 14, 15])) == {1, 2}
    assert doubts([11, 12, NumberReading("", 12, "reverse"), 14, 15]) == {}
    assert doubts([11, 12, NumberReading("", 12, sureness=0.7), 14, 15]) == {2: ("repeated", 13)}


def test_numbers_may_start_again_on_each_page():
    assert doubts([1, 2, 3, 4, 5], [1, 2, 3, 4], [1, 2, 3]) == {}


@pytest.mark.parametrize(("neighbours", "doubted"), [([12, 14], False), ([400, 900], True)])
def test_an_unsure_reading_needs_a_neighbour(neighbours, doubted):
    assert bool(doubts([NumberReading("", 13, sureness=0.7), *neighbours])) == doubted
