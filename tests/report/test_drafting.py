import csv
import shutil

import pytest
from playwright.sync_api import expect

from pipelines.publishing.live import Live
from pipelines.warehouse.store import Warehouse


@pytest.fixture
def load(page, gotogether, grocer, tmp_path):
    """Download the sheet, and load it into a copy of the warehouse."""

    def run():
        page.click("#tabs >> text=Rules")
        with page.expect_download() as download:
            page.click("#download")
        download.value.save_as(sheet := tmp_path / "rules.csv")
        cells = [cell for row in csv.reader(sheet.read_text().splitlines()) for cell in row]
        assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@", "0"))]
        copy = shutil.copytree(grocer, tmp_path / "warehouse")
        result = gotogether("rules", sheet, "--warehouse", copy)
        assert result.code == 0, result.err
        return Live(Warehouse(str(copy)))

    return run


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def bundle(live, driver):
    return live.bundles(driver_id=[driver])["product_id"].to_list()


def test_blocks_and_pins_load_beside_the_rules_in_force(page, load, grocer):
    page.fill("#search", "A2")
    press(page, "Block Rye Bread")
    page.fill("dialog [name=note]", '@Ann, "stale"')
    press(page, "Only beside Fluid Milk")
    press(page, "Block Reese's Cups")
    press(page, "The whole brand Hershey")
    press(page, "Block Organic Strawberries")
    press(page, "In every bundle")
    press(page, "Undo the block of Organic Strawberries")
    press(page, "Pin to Fluid Milk")
    page.keyboard.type("cola")
    press(page, "Coca Cola")
    page.reload()
    expect(page.locator("#pending")).to_have_text("3")
    expect(page.locator(".to-block .name")).to_have_text(["Reese's Cups", "Rye Bread"])

    live = load()
    assert live.rules.sheet[:2] == Warehouse(str(grocer)).rules().sheet
    assert live.rules.sheet[2].note == '@Ann, "stale"'
    assert (bundle(live, "A2"), bundle(live, "C2")) == (["D2", "B1", "B2"], ["=E1", "007"])


def test_a_rule_in_force_can_be_removed(page, load):
    page.click("#tabs >> text=Rules")
    press(page, "Remove")
    assert bundle(load(), "C2") == ["007"]


def test_a_pin_that_could_not_be_shown_cannot_be_chosen(page, load):
    page.fill("#search", "A2")
    press(page, "Pin to Fluid Milk")
    for query, problems in (("fluid", ["itself", "variant"]), ("spinach", ["block of G1"])):
        page.fill("dialog [type=search]", query)
        expect(page.locator(".choice:disabled .problem")).to_contain_text(problems)
    for tea in range(4):
        page.fill("dialog [type=search]", f"T{tea}")
        page.locator(".choice").first.click()
        press(page, "Pin to Fluid Milk")
    page.fill("dialog [type=search]", "cola")
    expect(page.locator(".choice:disabled")).to_contain_text("Every slot is pinned")
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Escape")
    assert bundle(load(), "A2") == ["T0", "T1", "T2", "T3"]
