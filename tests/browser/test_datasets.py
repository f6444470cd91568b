from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from lofar_curator import Spectrogram
from lofar_curator.builder import list_versions, verify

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
