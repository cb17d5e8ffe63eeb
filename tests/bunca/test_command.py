import numpy as np
import pytest

from bunca.__main__ import main


@pytest.fixture
def run(tmp_path, pairs):
    """Runs the command on the planted pairs, with any of the lists replaced."""

    def command(*options, **replaced):
        files = [f"--out={tmp_path / 'out'}"]
        for name, rows in (pairs | replaced).items():
            (tmp_path / name).write_text("".join(f"{a}\t{b}\n" for a, b in rows))
            files.append(f"--{name.replace('_', '-')}={tmp_path / name}")
        return main([*files, "--device=cpu", *options])

    return command


def read(path):
    lines = [list(map(int, line.split())) for line in path.read_text().splitlines()]
    return {guest: bundles for guest, *bundles in lines}


def test_each_guest_gets_new_bundles_to_their_taste(run, pairs, tmp_path):
    assert run("--top=5", tune=[*pairs["tune"], (999, 0)]) == 0
    ranked = read(tmp_path / "out")
    assert list(ranked) == [*range(180), 999]
    takers = np.bincount(pairs["train"][:, 1])
    assert takers[ranked.pop(999)].tolist() == sorted(takers, reverse=True)[:5]
    offers = {(guest, bundle) for guest, bundles in ranked.items() for bundle in bundles}
    assert len(offers) == 180 * 5
    assert not offers & set(map(tuple, pairs["train"]))
    assert np.mean([guest % 6 == bundle % 6 for guest, bundle in offers]) > 0.95


def test_gaps_in_the_ids_repeats_and_order_change_nothing(run, pairs, tmp_path):
    assert run("--top=1000000000000") == 0
    expected = read(tmp_path / "out")
    assert {len(bundles) for bundles in expected.values()} == {90 - 4}
    untidy = {name: np.vstack([rows[::-1], rows[:9]]) * 10**12 for name, rows in pairs.items()}
    assert run(**untidy) == 0
    assert read(tmp_path / "out") == {
        guest * 10**12: [bundle * 10**12 for bundle in bundles[:20]]
        for guest, bundles in expected.items()
    }


@pytest.mark.parametrize(
    ("options", "replaced", "message"),
    [
        (["--top=0"], {}, "--top must be 1 or more"),
        (["--seed=-1"], {}, "--seed must be"),
        (["--device=tpu"], {}, "Unknown device"),
        (["--tune=missing.txt"], {}, "Cannot read missing.txt"),
        ([], {"train": []}, "has no pairs"),
        ([], {"train": [(0, 0)], "tune": [(0, 0)]}, "has no pair that is not in --train"),
        ([], {"bundle_items": [(0, 1), (0, "tea")]}, "bundle_items, line 2"),
    ],
)
def test_bad_input_is_explained(run, tmp_path, capsys, options, replaced, message):
    assert run(*options, **replaced) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_an_input_is_never_overwritten(run, tmp_path, capsys):
    assert run(f"--out={tmp_path / 'train'}") == 1
    assert "one of the inputs" in capsys.readouterr().err
