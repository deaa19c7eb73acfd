"""A typo finds its name among many that share their starts and ends."""

import itertools

import pytest

from applylint.spellings import Spellings

WORDS = [f"{one}{other}" for one in ("account", "bill", "cart", "mail", "order") for other in ("s", "ing", "er", "v2")]
NAMES = [f"shop-{'-'.join(parts)}" for parts in itertools.product(WORDS, ("api", "db", "web", "worker"), WORDS)]
SLIPS = {
    "lost": lambda name, at: name[:at] + name[at + 1 :],
    "added": lambda name, at: f"{name[:at]}z{name[at:]}",
    "wrong": lambda name, at: f"{name[:at]}z{name[at + 1 :]}",
    "swapped": lambda name, at: name[:at] + name[at + 1] + name[at] + name[at + 2 :],
}


@pytest.mark.parametrize("slip", SLIPS)
def test_one_typo_meets_its_name_and_few_others(slip):
    spellings = Spellings(NAMES)
    for name in NAMES[::97]:
        for at in range(len(name) - 1):
            candidates = spellings.around(SLIPS[slip](name, at))
            assert name in candidates and len(candidates) < 60
