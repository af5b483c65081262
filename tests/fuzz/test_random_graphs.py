import pytest
from random_graphs import check, check_transforms


@pytest.mark.parametrize("first", range(0, 300, 30))
def test_random_programs_agree_in_every_mode_and_with_finite_differences(first):
    for seed in range(first, first + 30):
        check(seed)


@pytest.mark.parametrize("first", range(0, 100, 20))
def test_transforms_compose_in_any_order(first):
    for seed in range(first, first + 20):
        check_transforms(seed)
