"""The irregular Measurement Sets that users have."""

import numpy as np
import pytest
from casacore import tables

from lofar_curator.demo.measurement_set import band_contents, write_set, write_subbands
from lofar_curator.ingest import ingest
from tests.support import simulate


@pytest.fixture
def observation():
    simulated = simulate(2, stations=4, times=20, subbands=4, name="L7")
    simulated.amplitude = np.nan_to_num(simulated.amplitude, nan=1e9)
    simulated.times = simulated.times[0] + 2.0 * np.arange(20)
    return simulated


@pytest.fixture
def take_in(workspace, tmp_path):
    """Write these sets, ingest them, and return each sample's spectrogram by name."""

    def run(*sets, **options):
        for number, contents in enumerate(sets):
            write_set(tmp_path / "in" / str(number) / "same-name.MS", contents)
        assert ingest(workspace, tmp_path / "in", workers=1, **options).problems == []
        return {each.name: workspace.spectrogram(each) for each in workspace.samples()}

    return run


def name(observation, index, suffix=""):
    return f"L7_SAP000_{observation.stations[index]}{suffix}"


def test_subbands_join_by_station_name_time_and_frequency(observation, take_in):
    rng, sets = np.random.default_rng(0), []
    for subband in (3, 0, 2):
        contents = band_contents(
            observation, slice(subband, subband + 1), channels=4, cross_correlations=True
        )
        order = rng.permutation(5)
        contents.stations = np.array([*contents.stations, "UNUSED"])[order].tolist()
        for column in ("ANTENNA1", "ANTENNA2"):
            contents.columns[column] = np.argsort(order)[contents.columns[column]].astype(np.int32)
        late = (contents.columns["TIME"] < observation.times[3]) & (subband == 2)
        contents.keep_rows(rng.permutation(np.flatnonzero(~late)))
        sets.append(contents)
    found = take_in(*sets)

    assert len(found) == 4
    expected = observation.amplitude[:, :, [0, 2, 3]]
    expected[:, :3, 1] = np.nan
    for index in range(4):
        np.testing.assert_allclose(found[name(observation, index)].amplitude, expected[index], rtol=1e-6)
    np.testing.assert_allclose(found[name(observation, 0)].frequencies, observation.frequencies[[0, 2, 3]])


def test_a_gap_stays_as_missing_and_flags_keep_their_values(observation, take_in):
    observation.flagged[:] = False
    observation.flagged[0, 2, 1] = True
    contents = band_contents(observation)
    contents.columns["FLAG_ROW"] = contents.columns["TIME"] == observation.times[7]
    contents.columns["DATA"][0, 0] = [0, 0, np.inf, 5]
    contents.keep_rows(~np.isin(contents.columns["TIME"], observation.times[10:14]))
    data = take_in(contents)[name(observation, 0)]

    np.testing.assert_allclose(data.times, observation.times, rtol=0, atol=1e-4)
    np.testing.assert_array_equal(data.amplitude[0, 0], [np.nan, 0, np.nan, 5])
    assert np.flatnonzero(data.missing.all(axis=(1, 2))).tolist() == [10, 11, 12, 13]
    assert np.argwhere(data.flagged[..., 0]).tolist() == [[2, 1], [7, 0], [7, 1], [7, 2], [7, 3]]
    np.testing.assert_array_equal(data.amplitude[1:10], observation.amplitude[0, 1:10])


@pytest.mark.parametrize(
    ("corr_types", "stored", "names"),
    [
        ((9, 12, 10, 11), [0, 3, 1, 2], ("XX", "XY", "YX", "YY")),
        ((8, 5), [3, 0], ("RR", "LL")),
        ((12,), [3], ("YY",)),
    ],
)
def test_products_and_descending_channels_are_put_in_order(observation, take_in, corr_types, stored, names):
    observation.amplitude *= np.float32([1, 2, 3, 4])
    contents = band_contents(observation)
    contents.corr_types, contents.windows = corr_types, [contents.windows[0][::-1]]
    for column in ("DATA", "FLAG"):
        contents.columns[column] = np.ascontiguousarray(contents.columns[column][:, ::-1, stored])
    data = take_in(contents)[name(observation, 1)]
    assert data.polarisations == names
    np.testing.assert_array_equal(data.frequencies, observation.frequencies)
    np.testing.assert_array_equal(data.amplitude, observation.amplitude[1][..., sorted(stored)])


def test_spectral_windows_of_one_file_become_columns(observation, take_in):
    low, high = (band_contents(observation, slice(start, start + 2)) for start in (0, 2))
    high.columns["DATA_DESC_ID"] += 1
    low.columns = {
        column: np.concatenate([high.columns[column], values]) for column, values in low.columns.items()
    }
    low.windows += high.windows
    expected = observation.amplitude[0].reshape(20, 2, 2, 4).mean(axis=2)
    np.testing.assert_allclose(take_in(low)[name(observation, 0)].amplitude, expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("column", "gap", "lengths"),
    [("SCAN_NUMBER", 600, [12, 8]), ("FIELD_ID", 600, [12, 8]), ("SCAN_NUMBER", 4, [22]), (None, 600, [320])],
)
def test_a_new_scan_or_field_after_a_long_gap_is_a_new_sample(
    observation, take_in, workspace, column, gap, lengths
):
    contents = band_contents(observation)
    later = contents.columns["TIME"] >= observation.times[12]
    contents.columns["TIME"][later] += gap
    if column:
        contents.columns[column][later] = 1
    found = take_in(contents)
    assert [
        len(found[name(observation, 0, part)].times) for part in ("", "_scan2")[: len(lengths)]
    ] == lengths
    assert len(found) == 4 * len(lengths)
    assert {each.observation for each in workspace.samples()} == {"L7"}


def test_shrinking_averages_whole_bins_so_a_flash_survives(observation, take_in):
    observation.amplitude[:] = 1
    observation.amplitude[0, 19] = observation.amplitude[0, 4] = 31
    data = take_in(band_contents(observation), max_size=7)[name(observation, 0)]
    assert data.amplitude[:, 0, 0].tolist() == [1, 11, 1, 1, 1, 1, 16]
    assert (data.times - observation.times[0]).tolist() == [2, 8, 14, 20, 26, 32, 37]


def test_segments_cover_the_recording_and_stay_in_its_observation(observation, workspace, tmp_path):
    write_subbands(tmp_path / "in", observation)
    ingest(workspace, tmp_path / "in", segment=16)
    parts = workspace.samples(stations=observation.stations[0], observations="L7")
    assert [each.name for each in parts] == [name(observation, 0, f"_T00{number}") for number in range(3)]
    joined = np.concatenate([workspace.spectrogram(each).amplitude for each in parts])
    np.testing.assert_array_equal(joined, observation.amplitude[0])


def test_files_of_one_subband_join_in_time(observation, take_in):
    halves = [band_contents(observation), band_contents(observation)]
    halves[0].keep_rows(slice(0, 44))
    halves[1].keep_rows(slice(44, None))
    expected = observation.amplitude[0].reshape(10, 2, 4, 4).mean(axis=1)
    np.testing.assert_allclose(
        take_in(*halves, max_size=10)[name(observation, 0)].amplitude, expected, rtol=1e-6
    )


def test_sets_without_an_id_are_told_apart_by_time_not_by_file_name(observation, take_in, workspace):
    sets = [band_contents(observation, slice(start, start + 1)) for start in (0, 1, 2)]
    for contents in sets:
        contents.observation_id, contents.telescope = None, "WSRT"
    sets[1].keep_rows(slice(8, None))
    sets[2].columns["TIME"] += 3600
    take_in(*sets)
    widths = {each.observation: each.array.n_frequencies for each in workspace.samples()}
    assert list(widths.values()) == [2, 1]
    assert all(each.startswith("WSRT-2020") for each in widths)


def test_antennas_that_share_a_name_stay_apart(observation, take_in):
    contents = band_contents(observation)
    contents.stations[2] = contents.stations[0]
    found = take_in(contents)
    np.testing.assert_array_equal(found[name(observation, 0)].amplitude, observation.amplitude[0])
    np.testing.assert_array_equal(found[name(observation, 0, ".2")].amplitude, observation.amplitude[2])


def test_a_choice_of_data_column(observation, take_in, workspace, tmp_path):
    contents = band_contents(observation)
    contents.columns["CORRECTED_DATA"] = contents.columns["DATA"] * 2
    data = take_in(contents, column="corrected_data")[name(observation, 0)]
    np.testing.assert_array_equal(data.amplitude, observation.amplitude[0] * 2)
    (problem,) = ingest(workspace, tmp_path / "in", column="MODEL_DATA").problems
    assert "no column MODEL_DATA" in problem.cause
    assert "CORRECTED_DATA" in problem.cause


def test_a_saved_selection_uses_its_parents_subtables(observation, workspace, tmp_path):
    path = write_set(tmp_path / "whole.MS", band_contents(observation))
    with tables.table(str(path), ack=False) as table:
        table.query("ANTENNA1 == 2", name=str(tmp_path / "part.MS")).close()
    assert ingest(workspace, tmp_path / "part.MS").added == [name(observation, 2)]
