import re
from collections import Counter
from pathlib import Path

import pytest
from pyspark.sql import functions as F

from pipelines.errors import UsageError
from pipelines.experiments.assignment import assign, assigned
from pipelines.experiments.design import Arm, Experiment
from pipelines.warehouse.records import now

DOCS = (Path(__file__).parents[2] / "docs/experiments.md").read_text()
VECTORS = re.findall(
    r"^\| `(.+)` \| `(.+)` \| `[0-9a-f]{8}` \| \d+ \| (\d) \| (\d) \|$", DOCS, re.M
)


def test_python_and_spark_give_the_documented_vectors(spark):
    assert len(VECTORS) == 5
    in_spark, expected = [], []
    for experiment, id, *places in VECTORS:
        for arms, place in zip(("01", "012"), places, strict=True):
            assert assign(experiment, arms, id) == place
            in_spark.append(assigned(experiment, arms, F.lit(id)))
            expected.append(place)
    assert list(spark.range(1).select(in_spark).first()) == expected


def test_arms_are_even_and_each_experiment_splits_afresh():
    pairs = Counter((assign("a", "xyz", str(n)), assign("b", "xy", str(n))) for n in range(12_000))
    assert len(pairs) == 6
    assert all(abs(count - 2000) < 150 for count in pairs.values())


def test_an_arm_has_typed_settings():
    arm = Arm.parse("short:bundles.size=2, method=padded,bundles.min_score=null")
    assert arm.settings == {"bundles.size": 2, "method": "padded", "bundles.min_score": None}
    assert arm.scoring == {"method": "padded"}


@pytest.mark.parametrize(
    ("name", "arms", "complaint"),
    [
        ("x", ["a:window_days=30"], "cannot set window_days"),
        ("x", ["a:method=padded,graphs.max_edges=5"], "cannot set graphs.max_edges"),
        ("x", ["a:bundles.within_category=true"], "cannot set bundles.within_category"),
        ("x", ["a:model.max_links=5"], "cannot set model.max_links"),
        ("x", ["a:bundles.sise=2"], "Did you mean bundles.size"),
        ("x", ["a:method=magic"], "not 'magic'"),
        ("x", ["method=padded"], "takes NAME:KEY=VALUE"),
        ("x", ["Control:method=padded"], "cannot be called"),
        ("x", ["off", "off"], "same name"),
        ("../x", ["off"], "cannot be the name"),
    ],
)
def test_what_cannot_be_an_experiment(name, arms, complaint):
    with pytest.raises(UsageError, match=complaint):
        Experiment.parse(name, arms, 0.01, now())
