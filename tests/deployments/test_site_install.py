"""The install for a site, by the command in docs/serve.md, in an environment of its own."""

import json
import re
import shutil
import sys
from pathlib import Path
from urllib.request import urlopen

from pipelines.site.reader import Reader

ROOT = Path(__file__).parents[2]


def test_it_reads_and_serves_without_spark_torch_or_mlflow(
    sh, background, free_port, wait_for, built, tmp_path
):
    ignore = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "warehouse.json", "build")
    source, bin = shutil.copytree(ROOT, tmp_path / "source", ignore=ignore), tmp_path / "venv/bin"
    [flags] = re.findall(r"^pip (install --no-deps .+)", (ROOT / "docs/serve.md").read_text(), re.M)
    sh(sys.executable, "-m", "venv", bin.parent)
    sh(bin / "pip", *flags.split(), cwd=source)
    shutil.rmtree(source)
    assert not re.search("spark|torch|mlflow|numba", sh(bin / "pip", "list"))
    assert "pip install ." in sh(bin / "gotogether", "build", cwd=tmp_path, code=2)

    export, asked = tmp_path / "bundles.parquet", {"cart": ["KITCHEN-0001"]}
    sh(bin / "gotogether", "export", "--warehouse", built, "--reserves", "--out", export)
    sh(bin / "python", "-c", "import gotogether; gotogether.Reader", cwd=tmp_path)
    expected = [offer.product_id for offer in Reader.from_warehouse(built).complete(**asked)]
    for flag in (f"--warehouse={built}", f"--export={export}"):
        background(bin / "gotogether", "serve", flag, f"--port={(port := free_port())}")
        url = f"http://127.0.0.1:{port}/v1/complete"
        answer = wait_for(lambda url=url: json.load(urlopen(url, json.dumps(asked).encode())))
        assert [offer["product_id"] for offer in answer["go_togethers"]] == expected
