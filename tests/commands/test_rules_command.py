import subprocess
import sys
from datetime import date
from pathlib import Path

from pipelines.bundles.rules.model import Block, Rules
from pipelines.publishing.live import Live
from pipelines.warehouse.store import Warehouse

EXAMPLE = Path(__file__).parents[2] / "conf/rules_example.csv"


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_a_dry_run_lists_changes_without_spark_and_writes_nothing(warehouse):
    before = contents(warehouse)
    script = (
        "import sys; from pipelines.cli import main; sys.exit(main() or 'pyspark' in sys.modules)"
    )
    command = [
        sys.executable,
        "-c",
        script,
        "rules",
        EXAMPLE,
        "--dry-run",
        "--warehouse",
        warehouse,
    ]
    out = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert "bundles would change" in out
    assert "  - Hearthwell Classic Mixer Bowl, Red [KITCHEN-0021]" in out
    assert contents(warehouse) == before


def test_a_mistake_changes_nothing(gotogether, warehouse, tmp_path):
    (file := tmp_path / "rules.csv").write_text("action,brand\nblock,Maribel\nblock,Herthwell\n")
    before = contents(warehouse)
    result = gotogether("rules", file, "--warehouse", warehouse)
    assert result.code == 3
    assert "row 3: there is no brand 'Herthwell'. Did you mean 'Hearthwell'?" in result.err
    assert contents(warehouse) == before


def test_a_pin_that_is_not_shown_is_pointed_out(gotogether, built, tmp_path):
    rows = ["pin,KITCHEN-0001,KITCHEN-GONE", "pin,KITCHEN-0001,HOME-0001", "block,,HOME-0001"]
    (file := tmp_path / "rules.csv").write_text("\n".join(["action,driver_id,product_id", *rows]))
    out = gotogether("rules", file, "--dry-run", "--warehouse", built).out
    assert "row 2: the pin is dropped because it is unavailable" in out
    assert "row 3: the pin is dropped by the block rule in row 4" in out


def test_a_sheet_is_published_as_previewed_and_replaced_whole_and_blocks_stay(
    gotogether, warehouse, tmp_path
):
    store = Warehouse(str(warehouse))
    recall = Block(product_id="KITCHEN-0018", variants=["KITCHEN-0018"], day=date.today())
    assert len(Live(store).bundles(product_id=recall.variants))
    store.save_rules(Rules(blocks=[recall]))

    assert gotogether("rules", EXAMPLE, "--warehouse", warehouse).code == 0
    bundles = Live(store).bundles()
    pinned = bundles.filter(source="pinned").select("driver_id", "rank", "product_id")
    assert pinned.rows() == [("KITCHEN-0001", 1, "KITCHEN-0049")]
    assert not {"KITCHEN-0018", "KITCHEN-0021", "KITCHEN-0022"} & set(bundles["product_id"])
    again = gotogether("rules", EXAMPLE, "--dry-run", "--warehouse", warehouse)
    assert "\n0 bundles would change" in again.out

    (empty := tmp_path / "none.csv").write_text("action,product_id\n")
    assert gotogether("rules", empty, "--warehouse", warehouse).code == 0
    assert store.rules() == Rules(blocks=[recall])
    assert len(Live(store).bundles(product_id=["KITCHEN-0021"]))
