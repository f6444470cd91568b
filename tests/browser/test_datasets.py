from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from lofar_curator import Spectrogram
from lofar_curator.builder import Recipe, build, list_versions, verify

pytestmark = pytest.mark.browser


def test_preview_decide_build_compare_and_download(filled, tab):
    samples = filled.samples()
    filled.label(samples, "normal")
    twin = filled.add(
        "L1", "TWIN", Spectrogram.from_arrays(np.array(filled.spectrogram(samples[0]).amplitude))
    )
    filled.label(twin, "lightning")

    tab.open("datasets").press("p").sees("dataset-v1 would hold 17 samples").sees(
        f"{twin.name}: lightning", ".twins"
    )
    expect(tab.page.locator(".twins canvas")).to_have_count(2)
    assert list_versions(filled) == []
    tab.press("b").sees("dataset-v1 holds 17 samples").sees("dataset-v1", "#versions")

    tab.click("Decide").sees("2 of 2", "#position").ready().press("a", "4").saved()
    tab.open("datasets").page.fill("#times", "32")
    tab.press("Escape", "b").sees("dataset-v2", "#versions").click("Compare").sees("1 added", "#comparison")
    with tab.page.expect_download() as download:
        tab.click("HDF5")
    audit = verify(Path(download.value.path()))
    assert (download.value.suggested_filename, audit.sound, audit.samples) == ("dataset-v2.h5", True, 18)


def test_a_build_that_cannot_work_says_why(filled, tab):
    tab.open("datasets").press("b").sees("18 unlabelled", "#job")


def test_the_form_starts_from_the_latest_recipe_even_where_it_cannot_show_it(filled, tab):
    filled.label(filled.samples(), "normal")
    filled.label(filled.samples()[:4], "lightning")
    fields = {
        "name": "paper",
        "size": (8, 4),
        "splits": (0.5, 0.25, 0.25),
        "filter": {"stations": ["core", "remote"]},
        "drop": ["unknown"],
        "merge": {"lightning": "flash", "solar_storm": "scintillation"},
    }
    build(filled, Recipe.of(fields))
    tab.open("datasets").sees("stations = core, remote", "#unshown").sees("lightning = flash", "#unshown")
    tab.press("b").sees("Nothing has changed since paper-v1")
    tab.click("Defaults").press("b").sees("dataset-v1", "#versions")
    tab.click("Compare").sees("size went from [8, 4] to [256, 256]", "#comparison")
