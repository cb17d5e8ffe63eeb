import subprocess
import sys

import pytest

import bunca

PAIRS = {"train": [(0, 1), (0, 1), (2, 0)], "guest_items": [(3, 0)], "bundle_items": [(2, 4)]}


def test_repeats_count_once_and_sizes_cover_every_list():
    data = bunca.Dataset.from_pairs(**PAIRS, tune=[(0, 1), (0, 2)])
    assert data.guests.bundles.toarray().tolist() == [[0, 1, 0], [0, 0, 0], [1, 0, 0], [0, 0, 0]]
    assert (data.guests.items.shape, data.bundle_items.shape) == ((4, 5), (3, 5))
    assert data.tune.nnz == data.tune[0, 2] == 1  # (0, 1) is in train


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"train": []}, "train is empty"),
        ({"train": [(0, -1)]}, "train holds -1"),
        ({"tune": [(0, 0.5)]}, "tune must be integers"),
        ({"guest_items": [(0, 1, 2)]}, r"guest_items must have shape \[any, 2\]"),
        ({"bundle_items": [(0, 10**12)]}, "bundle_items holds 1000000000000"),
        ({"num_items": 4}, r"bundle_items\[:, 1\] holds 4, outside the range 0 to 3"),
        ({"num_guests": 4.5}, "rows of train must be a whole number"),
    ],
)
def test_bad_pairs_are_refused_by_name(change, message):
    with pytest.raises(bunca.BuncaError, match=message):
        bunca.Dataset.from_pairs(**PAIRS | change)


def test_only_training_imports_torch():
    names = ", ".join(sorted(set(bunca.__all__) - {"fit", "Check"}))
    code = f"import sys; from bunca import {names}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
