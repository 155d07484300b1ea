import pytest

from ragas_action.text import decimals, line, listing, money


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a\n  b\x1bc", "a b c"),
        ("x" * 10, "x" * 10),
        ("x" * 11, "x" * 9 + "…"),
        (" " * 99 + "a" + "\n" * 99, "a"),
    ],
)
def test_a_line_is_flat_and_says_when_it_was_cut(text, shown):
    assert line(text, 10) == shown


def test_a_long_list_counts_what_it_leaves_out():
    assert listing([]) == ""
    assert listing("a") == "a"
    assert listing("abc") == "a, b and c"
    assert listing("abcd", 2) == "a, b and 2 more"
    assert listing("ab", total=1502) == "a, b and 1,500 more"


def test_numbers_get_the_decimals_that_tell_them_apart():
    assert decimals((0.8, 0.9), (0.5, None), (0.3, 0.1 + 0.2)) == 2
    assert decimals((0.8, 0.9), (0.7996, 0.8)) == 4


@pytest.mark.parametrize(
    ("dollars", "shown"),
    [
        (0, "$0.00"),
        (0.000423, "$0.00042"),
        (0.05, "$0.05"),
        (0.0123, "$0.012"),
        (0.0999, "$0.10"),
        (1204.5, "$1,204.50"),
    ],
)
def test_small_sums_keep_two_significant_digits(dollars, shown):
    assert money(dollars) == shown
