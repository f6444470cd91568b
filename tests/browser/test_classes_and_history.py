import pytest

from tests.support import label_words

pytestmark = pytest.mark.browser

ODD = "<i>=rfi/\"'</i>"


def row(tab, name):
    return tab.page.locator("tr", has=tab.page.get_by_text(name, exact=True))


def test_add_use_rename_merge_and_ignore_a_class(filled, tab):
    tab.open("classes").press("a").type(ODD).press("Enter").sees(ODD, "table")
    tab.open("sheet").press("0").saved().sees(ODD, "#label-keys")
    assert list(label_words(filled).values()) == [ODD]

    row(tab.open("classes"), ODD).get_by_role("button", name="Edit").click()
    tab.type("sparks").press("Enter").sees(f"also called {ODD}", "table").ready()
    assert list(label_words(filled).values()) == ["sparks"]

    row(tab, "sparks").get_by_role("button", name="Merge").click()
    tab.page.select_option("dialog select", "lightning")
    with tab.page.expect_navigation():
        tab.press("Tab", "Enter")
    assert list(label_words(filled).values()) == ["lightning"]

    row(tab, "lightning").get_by_role("button", name="Ignore").click()
    tab.sees("Use again", "table")
    assert [each.name for each in filled.classes() if each.ignored] == ["lightning"]


def test_a_refused_edit_says_why(filled, tab):
    tab.tolerated.append("422")
    tab.open("classes").press("a").type("Normal").press("Enter").sees("is a state", "#banners").click(
        "Dismiss"
    ).saved()


def test_undo_and_redo_any_change_from_history(filled, tab):
    samples = filled.samples()
    filled.label(samples, "lightning")
    filled.label(samples[0], "normal")
    row(tab.open("history"), "Labelled 18 samples lightning").get_by_role("button", name="Undo").click()
    tab.sees("1 later edit left alone", "table").ready()
    assert label_words(filled) == {samples[0].name: "normal"}
    with tab.page.expect_navigation():
        tab.click("Redo")
    assert len(filled.samples(classes="lightning")) == 17
