import copy
import pickle
import random
from collections import Counter

import pytest

from arena.sdk.rng import TurnRandom
from arena.sdk.training import Table


def draws(rng):
    return (
        rng.choice(range(1000)),
        rng.choice(range(1000)),
        rng.random(),
        rng.sample(range(99), 5),
        rng.gauss(0, 1),
    )


def game_of_draws(seed):
    table, numbers = Table(seed=seed, deck=range(24, 60)), []
    while not table.over:
        numbers.append(draws(table.turn.rng))
        table.play(table.turn.legal[0])
    return numbers


def test_the_numbers_repeat_with_the_seed_and_differ_from_turn_to_turn():
    numbers = game_of_draws(1)
    assert numbers == game_of_draws(1) != game_of_draws(2)
    assert len({each[2] for each in numbers}) == len(numbers)


def chi_square(counts, cells):
    mean = counts.total() / cells
    return sum((count - mean) ** 2 / mean for count in counts.values()) + (cells - len(counts)) * mean


@pytest.mark.parametrize("size", [2, 3, 5])
@pytest.mark.parametrize("seed", [0, 1, 2**31 - 1, 123456789])
def test_first_choices_at_consecutive_event_counts_are_uniform_and_independent(size, seed):
    picks = [TurnRandom(events << 31 | seed).choice(range(size)) for events in range(2000)]
    # The bounds are those of p = 0.00001.
    assert chi_square(Counter(picks), size) < 29
    assert (
        chi_square(Counter(zip(picks[::2], picks[1::2], strict=True)), size**2) < {2: 26, 3: 38, 5: 66}[size]
    )


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda rng: pickle.loads(pickle.dumps(rng))])
@pytest.mark.parametrize("use", [id, lambda rng: rng.choice("ab"), draws], ids=["fresh", "chosen", "used"])
def test_a_copy_goes_on_like_the_original_which_it_does_not_disturb(clone, use):
    original, untouched = TurnRandom(42), TurnRandom(42)
    use(original), use(untouched)
    assert draws(clone(original)) == draws(original) == draws(untouched)


def test_it_is_a_random_that_can_be_seeded_and_restored():
    rng = TurnRandom(42)
    saved = rng.getstate()
    numbers = draws(rng)
    rng.setstate(saved)
    assert draws(rng) == numbers
    rng.seed(5)
    assert draws(rng) == draws(random.Random(5))
    with pytest.raises(IndexError):
        TurnRandom(1).choice([])
