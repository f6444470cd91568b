import pytest
from playwright.sync_api import expect

from tests.support import fill, label_words, simulate

pytestmark = pytest.mark.browser


@pytest.fixture
def large(workspace):
    """80 samples, all normal: more than one page."""
    fill(workspace, [simulate(seed, stations=40) for seed in (1, 2)])
    workspace.label(workspace.samples(), "normal")
    return workspace


def test_filters_narrow_the_list_and_survive_a_reload(large, tab):
    observation = large.samples()[0].observation
    tab.open("gallery").sees("56 of 80", "#position")
    tab.press("/", "Tab", "Tab").type(observation).press("Tab").type("remote").press("Enter")
    wanted = large.samples(observations=observation, stations="remote")
    expect(tab.page.locator(".tile")).to_have_count(len(wanted))
    tab.page.reload()
    expect(tab.page.locator("[name=station]")).to_have_value("remote")
    expect(tab.tile(0)).to_have_attribute("data-sample", wanted[0].name)
    tab.page.select_option("[name=class]", "lightning")
    tab.sees("No samples match")


def test_relabelling_does_not_reshuffle_the_pages(large, tab):
    names = [each.name for each in large.samples()]
    tab.open("gallery?state=normal").press("a", "4").saved().press(".").sees("80 of 80", "#position")
    expect(tab.tile(0)).to_have_attribute("data-sample", names[56])
    tab.press(",").sees("56 of 80", "#position").sees("lightning", ".tile.cursor")
    tab.press("r").sees("24 of 24", "#position")


def test_relabel_all_matches_as_one_change(large, tab):
    tab.open("gallery?state=normal").press("A").sees("all 80 matches", "#label-target")
    tab.press("6").sees("solar_storm on 80 samples", "dialog").click("Relabel").sees("80 samples", "#toast")
    assert set(label_words(large).values()) == {"solar_storm"}
    tab.press("z").sees("Undid", "#toast").sees("normal", ".tile.cursor")
    assert set(label_words(large).values()) == {"normal"}


def test_a_recheck_pass_resumes_where_it_stopped(large, new_tab):
    names = [each.name for each in large.samples()]
    today = new_tab().open("recheck").click("Start").sees("80 to go").ready()
    today.press("Space", "3", "ArrowRight", "Space", "f").sees("52 to go")
    assert label_words(large, samples=names[:3]) == dict(
        zip(names, ["data_loss", "unsure", "normal"], strict=False)
    )
    assert len(large.samples(rechecked=True)) == 26

    tomorrow = new_tab().open("recheck").sees("26 / 78").click("Resume").sees("52 to go").ready()
    expect(tomorrow.tile(0)).to_have_attribute("data-sample", names[28])
    tomorrow.press("f").sees("24 to go").ready().press("z").sees("52 to go").ready()
    tomorrow.press("f").sees("24 to go").ready().press("f").sees("has been checked")
    tomorrow.open("recheck").click("Start again").sees("0 / 78")


def test_in_a_recheck_another_class_replaces_the_one_being_checked(filled, tab):
    first, second = filled.samples()[:2]
    filled.label([first, second], ["solar_storm", "data_loss"])
    tab.open("recheck?name=solar_storm").press("Space", "4", "f").sees("has been checked")
    assert list(label_words(filled).values()) == ["data_loss;lightning", "data_loss;solar_storm"]
