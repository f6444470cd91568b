import csv
import os
import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lofar_curator import Spectrogram, Workspace
from lofar_curator.errors import ConflictError, InputError, InvalidError
from lofar_curator.label_files import export_labels, import_labels
from lofar_curator.label_files.reading import parse
from lofar_curator.model.labels import Actor
from lofar_curator.model.spreadsheet import guard, unguard
from tests.support import DATA, label_words, run

FORMS = {
    "clean": "sample,labels\n{a},lightning;data_loss\n{b},normal\n{c},\n",
    "semicolons": 'sample;labels\r\n{a};"lightning;data_loss"\r\n{b};normal\r\n{c};\r\n',
    "semicolons, unquoted": "sample;labels\n{a};lightning;data_loss\n{b};normal\n",
    "tabs and more columns": "notes\tlabels\tsample\nx\tlightning, data_loss\t{a}\n\tnormal\t{b}\n",
    "title and blanks": "June\n\n Sample , Label \n,\n {a} , Lightning ; Data loss;\n\n{b},NORMAL\n",
    "two files joined": "sample,labels\n{a},data_loss;lightning\nsample,labels\n{b},normal\n{b},normal\n{c},NA\n",
}


@pytest.fixture
def names(filled):
    return dict(zip("abc", (each.name for each in filled.samples()), strict=False))


@pytest.fixture
def table(tmp_path, names):
    def write(text, encoding="utf-8", age=0):
        path = tmp_path / "labels.csv"
        path.write_bytes(text.format(**names).encode(encoding))
        os.utime(path, (time.time() - age,) * 2)
        return path

    return write


@pytest.mark.parametrize(
    ("form", "encoding"),
    [*((form, "utf-8") for form in FORMS), ("clean", "utf-8-sig"), ("semicolons", "utf-16")],
)
def test_tables_as_people_save_them(filled, names, table, form, encoding):
    filled.label(names["c"], "unsure")
    assert import_labels(filled, table(FORMS[form], encoding)).complete
    assert label_words(filled) == {
        names["a"]: "data_loss;lightning",
        names["b"]: "normal",
        names["c"]: "unsure",
    }


@pytest.mark.parametrize(
    ("name", "encoding"), [("José", "cp1252"), ("José", "utf-8"), ("茎伶尺慧" * 5, "utf-8")]
)
def test_names_keep_their_letters(filled, names, table, name, encoding):
    import_labels(filled, table(f"sample,labels,annotator\n{{a}},Normal.,{name}\n", encoding))
    assert (filled.sample(names["a"]).annotator, filled.sample(names["a"]).state) == (name, "normal")


def test_an_import_is_one_change_and_again_changes_nothing(filled, table):
    path, before = table("sample,labels\n{a},satellite\n{b},Satellite\n"), filled.classes()
    assert import_labels(filled, path, dry_run=True).labels.new_classes == ["satellite"]
    assert filled.classes() == before
    assert import_labels(filled, path).change
    assert import_labels(filled, path).change is None
    filled.undo()
    assert (label_words(filled), filled.classes()) == ({}, before)


def test_a_newer_label_is_kept_and_an_older_one_replaced_and_both_are_reported(filled, names, table):
    filled.label(names["a"], "lightning")
    done = run("labels", "import", filled.path, table("sample,labels\n{a},normal\n", age=60))
    assert f"1 newer label kept: {names['a']} (lightning here, normal in the file)" in done.stdout
    assert label_words(filled) == {names["a"]: "lightning"}

    assert (
        "1 older label replaced"
        in run("labels", "import", filled.path, table("sample,labels\n{a},normal\n")).stdout
    )
    import_labels(filled, table("sample,labels\n{a},unsure\n", age=60), overwrite=True)
    assert label_words(filled) == {names["a"]: "unsure"}


def test_rows_that_cannot_be_used_are_named_and_the_rest_go_in(filled, names, table):
    path = table(
        "sample,labels\n{a},normal;lightning\n{b},normal\nL0_SAP000_X,normal\n{c},lightning,data_loss\n"
    )
    done = run("labels", "import", filled.path, path, succeeds=False)
    assert "row 2: a label is" in done.stderr
    assert "row 5: it has more cells" in done.stderr
    assert "not in the workspace: L0_SAP000_X" in done.stderr
    assert label_words(filled) == {names["b"]: "normal"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("name,class\nx,y\n", "no header"),
        ('sample,labels\n{a},"normal\n{b},normal\n', "row 2: a quote"),
        ("[1,", "not valid JSON"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(filled, table, text, cause):
    with pytest.raises(InputError, match=f"labels.csv: .*{cause}"):
        import_labels(filled, table(text))
    assert label_words(filled) == {}


@pytest.mark.parametrize("suffix", [".csv", ".json"])
def test_an_export_imports_back_unchanged_and_holds_no_formula(tmp_path, suffix):
    stations, data = ["=1+1", 'a,"b"', "<é>", "plain", "left"], Spectrogram.from_arrays(np.ones((2, 2)))
    (tmp_path / "two.csv").write_text(
        "sample,labels,annotator\n@L1_SAP000_plain,normal,a\n@L1_SAP000_plain,unknown,b\n"
    )
    with (
        Workspace.create(tmp_path / "a", actor=Actor("+me")) as one,
        Workspace.create(tmp_path / "b") as other,
    ):
        added, _ = ([each.add("@L1", station, data) for station in stations] for each in (one, other))
        for name in ("=SUM(A1)", "-x"):
            one.add_class(name)
        for sample, label in zip(added, (["=SUM(A1)", "-x"], "normal", "unsure"), strict=False):
            one.label(sample, label)
        import_labels(one, tmp_path / "two.csv")
        path = tmp_path / f"out{suffix}"
        export_labels(one, path)

        assert import_labels(one, path).change is None
        assert import_labels(other, path).complete
        theirs, ours = (
            [(s.name, s.label, s.annotator, s.labelled_at) for s in each.samples()] for each in (other, one)
        )
        assert [row[:2] for row in theirs] == [row[:2] for row in ours]
        assert theirs[:3] == ours[:3]
    if suffix == ".csv":
        cells = [
            part
            for row in csv.reader(path.read_text().splitlines())
            for cell in row
            for part in cell.split(";")
        ]
        assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)


def test_an_edited_export_changes_only_what_was_not_relabelled_meanwhile(filled, names, tmp_path):
    path = tmp_path / "out.csv"
    filled.label(names.values(), "normal")
    export_labels(filled, path)
    export_labels(filled, path)
    time.sleep(0.01)
    filled.label(names["b"], "data_loss")
    path.write_text(path.read_text().replace(f"{names['a']},normal", f"{names['a']},lightning"))
    with pytest.raises(ConflictError, match="may hold labels"):
        export_labels(filled, path)
    import_labels(filled, path)
    assert list(label_words(filled).values()) == ["lightning", "data_loss", "normal"]


@given(st.text("=+-@'; \ta"))
def test_guarding_a_cell_can_be_undone(cell):
    assert unguard(guard(cell)) == cell


SEEDS = [
    FORMS["clean"].encode(),
    b"Label,SAS ID,Station,SAP\ndata_loss,785143,CS001HBA0,0\n",
    (DATA / "label-studio" / "default.csv").read_bytes()[:900],
    b'[{"id":1,"data":{"image":"L1_SAP000_X_autocorrelation"},"annotations":'
    b'[{"completed_by":1,"updated_at":"2022-01-01","result":[{"value":{"choices":["a"]}}]}]}]',
    b'[{"id":1,"image":"L1_SAP000_X_autocorrelation","choice":{"choices":["a"]},"annotation_id":1,"annotator":1}]',
]
SCRAPS = st.binary(max_size=3) | st.sampled_from(
    [b"null", b"[]", b"{}", b"1", b'"', b",", b"\n", b"[" * 5000]
)


@settings(max_examples=600)
@given(
    st.sampled_from(SEEDS), st.lists(st.tuples(st.integers(0, 300), st.integers(0, 12), SCRAPS), max_size=3)
)
def test_a_mangled_label_file_is_read_or_refused(data, edits):
    for start, length, scrap in edits:
        data = data[:start] + scrap + data[start + length :]
    try:
        contents = parse(data)
    except InvalidError:
        return
    assert all(vote.opinion.label.words for vote in contents.votes)


def test_filling_in_an_export_does_not_overwrite_a_label_given_meanwhile(filled, names, tmp_path):
    export_labels(filled, path := tmp_path / "out.csv")
    time.sleep(0.01)
    filled.label(names["a"], "lightning")
    path.write_text(path.read_text().replace(",,,", ",normal,,", 2))
    import_labels(filled, path)
    assert label_words(filled) == {names["a"]: "lightning", names["b"]: "normal"}
    with pytest.raises(InputError, match="need no repair"):
        import_labels(filled, path, stations="adder-py27")


@pytest.mark.parametrize("decision", ["unlabelled", "unsure"])
@pytest.mark.parametrize("at", ["", "2999-01-01T00:00"])
def test_importing_again_leaves_a_later_decision_alone(filled, names, table, decision, at):
    path = table(f"sample,labels,labelled_at\n{{a}},normal,{at}\n", age=5)
    import_labels(filled, path)
    filled.undo()
    assert import_labels(filled, path).change
    filled.label(names["a"], decision)
    assert import_labels(filled, path).change is None


def test_one_export_can_be_edited_and_imported_twice(filled, names, tmp_path):
    filled.label(names["a"], "normal")
    export_labels(filled, path := tmp_path / "out.csv")
    for old, new in (("normal", "lightning"), ("lightning", "unknown"), ("unknown", "unlabelled")):
        time.sleep(0.01)
        path.write_text(path.read_text().replace(old, new))
        import_labels(filled, path)
        assert str(filled.sample(names["a"]).label) == new


@pytest.mark.parametrize("slip", ["lightening", "normall", "?", "lightning data_loss"])
def test_a_slip_of_the_pen_becomes_no_class(filled, names, table, slip):
    report = import_labels(filled, table(f"sample,labels\n{{a}},{slip}\n{{b}},satellite\n"))
    assert f"no class {slip!r}" in report.unreadable[0]
    assert label_words(filled) == {names["b"]: "satellite"}


def test_a_listing_of_samples_imports_with_its_normal_and_unsure_labels(filled, names, tmp_path):
    for name, label in zip(names.values(), ("normal", "unsure", "lightning"), strict=True):
        filled.label(name, label)
    before = label_words(filled)
    (tmp_path / "listing.csv").write_text(run("samples", filled.path, "--format", "csv").stdout)
    filled.label(filled.samples(), "unlabelled")
    assert import_labels(filled, tmp_path / "listing.csv", overwrite=True).complete
    assert label_words(filled) == before


@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_a_class_named_other_survives_an_export_to_a_workspace_without_it(filled, names, tmp_path, suffix):
    filled.add_class("other")
    filled.label(names["a"], "other")
    export_labels(filled, tmp_path / f"out.{suffix}")
    filled.undo()
    filled.undo()
    import_labels(filled, tmp_path / f"out.{suffix}", overwrite=True)
    assert label_words(filled) == {names["a"]: "other"}


@pytest.mark.parametrize("name", ["NA", "null", "-"])
def test_a_word_that_tables_use_for_a_blank_cannot_name_a_class(workspace, name):
    with pytest.raises(InvalidError, match="blank cell"):
        workspace.add_class(name)
