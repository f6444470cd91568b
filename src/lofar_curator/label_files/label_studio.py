"""Label Studio's exports. Predictions, drafts and skipped tasks are not labels.

JSON has a task for each picture. JSON_MIN, CSV and TSV are flat, with a row for each annotation.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from pydantic import BaseModel, ValidationError

from lofar_curator.errors import InvalidError
from lofar_curator.label_files.contents import Contents, Subject, Vote, parse_time
from lofar_curator.label_files.table import Row, Table
from lofar_curator.model.labels import Label, Opinion, State, class_key

REQUIRED = ("annotation_id", "annotator")
_FLAT_BOOKKEEPING = {
    "id",
    "annotation_id",
    "annotator",
    "created_at",
    "updated_at",
    "lead_time",
    "agreement",
    "sample",
    "image",
}


class _Choices(BaseModel):
    choices: list[str] = []


class _Item(BaseModel):
    type: str = "choices"
    value: _Choices = _Choices()


class _Result(BaseModel):
    result: list[_Item] = []

    @property
    def ticked(self) -> list[str]:
        return [choice for item in self.result for choice in item.value.choices]


class _Annotation(_Result):
    completed_by: int | str | dict[str, Any] | None = None
    annotator: str | None = None
    was_cancelled: bool = False
    created_at: str | None = None
    updated_at: str | None = None
    prediction: _Result | None = None


class _Task(BaseModel):
    data: dict[str, Any]
    annotations: list[_Annotation] = []


class Reader:
    """`normal_words` are the classes that mean normal, as `other` did in the ROAD project."""

    def __init__(self, normal_words: Collection[str]) -> None:
        self._normal_words = normal_words
        self._contents = Contents("a Label Studio export")

    def read_json(self, tasks: object) -> Contents:
        if not isinstance(tasks, list) or not all(isinstance(task, dict) for task in tasks):
            raise InvalidError("it is JSON, but not a list of Label Studio tasks")
        column = _choice_column(
            [task for task in tasks if "id" in task and not isinstance(task.get("data"), dict)]
        )
        for number, task in enumerate(tasks, start=1):
            try:
                if isinstance(task.get("data"), dict):
                    self._read_task(number, _Task.model_validate(task))
                elif "id" in task or "annotation_id" in task:
                    self._read_flat(number, task, column)
                else:
                    raise InvalidError("it is not a Label Studio task")
            except ValidationError as error:
                first = error.errors()[0]
                self._contents.unreadable.append(
                    f"task {number}: {'.'.join(map(str, first['loc']))}: {first['msg']}"
                )
            except InvalidError as error:
                self._contents.unreadable.append(f"task {number}: {error}")
        return self._contents

    def read_table(self, table: Table) -> Contents:
        rows: list[Row] = []
        table.read(lambda _, row: rows.append(row))
        column = _choice_column(rows)
        self._contents.unreadable = table.read(lambda line, row: self._read_flat(line, row, column))
        return self._contents

    def _read_task(self, number: int, task: _Task) -> None:
        is_ours = "sample" in task.data
        normal_words = () if is_ours else self._normal_words  # We write normal as `normal`.
        votes = []  # All or none: half of a task could hide a dispute.
        for annotation in task.annotations:
            if annotation.was_cancelled:
                continue
            if annotation.result and all(item.type != "choices" for item in annotation.result):
                raise InvalidError(
                    f"it was annotated with {annotation.result[0].type}, and only choices can be read"
                )
            at = parse_time(annotation.updated_at or annotation.created_at)
            opinion = Opinion(
                annotation.annotator or _annotator(annotation.completed_by),
                _label(annotation.ticked, normal_words),
                at,
            )
            pre_ticked = frozenset(
                map(class_key, annotation.prediction.ticked if annotation.prediction else ())
            )
            votes.append(Vote(_subject(task.data), number, opinion, pre_ticked))
        self._contents.votes += votes
        self._contents.is_ours |= is_ours

    def _read_flat(self, number: int, row: Mapping[str, Any], column: str) -> None:
        # Only the annotation's id tells "submitted with nothing ticked" from "never labelled".
        if row.get("annotation_id") in (None, ""):
            return
        at = parse_time(str(row.get("updated_at") or row.get("created_at") or ""))
        opinion = Opinion(
            _annotator(row.get("annotator")),
            _label(_flat_choices(row.get(column) or ""), self._normal_words),
            at,
        )
        self._contents.votes.append(Vote(_subject(row), str(row.get("id", number)), opinion))


def _label(ticked: Iterable[str], normal_words: Collection[str]) -> Label:
    words = [word for word in ticked if word.strip() and class_key(word) not in normal_words]
    return Label.parse(words or [State.NORMAL])


def _choice_column(rows: Sequence[Mapping[str, Any]]) -> str:
    """Flat exports put the choices under the name that the project gave them, beside the task's own data."""
    task_data = {
        name
        for row in rows
        for name, value in row.items()
        if (value not in (None, "") and row.get("annotation_id") in (None, ""))
        or Subject.parse(str(value)).on_plot
    }
    names = sorted({name for row in rows for name in row} - task_data - _FLAT_BOOKKEEPING)
    usual = [name for name in names if name in ("choice", "choices", "labels", "label")]
    several = [name for name in names if any("choices" in str(row.get(name))[:12] for row in rows)]
    if len(candidates := usual or several or names) > 1:
        raise InvalidError(f"any of {', '.join(candidates)} could hold its choices; export as JSON instead")
    return candidates[0] if candidates else "choice"


def _flat_choices(value: Any) -> list[str]:
    """One choice is a bare string, and several are `{"choices": [...]}`."""
    try:
        if isinstance(value, str):
            return _Choices.model_validate_json(value).choices if value.startswith("{") else [value]
        return _Choices.model_validate({"choices": value["choices"]}).choices
    except (ValidationError, TypeError, KeyError) as error:
        raise InvalidError(f"{str(value)[:80]!r} is not a set of choices") from error


def _subject(data: Mapping[str, Any]) -> Subject:
    if isinstance(sample := data.get("sample"), str) and sample:
        return Subject.parse(sample)
    subjects = (Subject.parse(value) for value in data.values() if isinstance(value, str))
    if found := next((subject for subject in subjects if subject.on_plot), None):
        return found
    raise InvalidError(f"its picture, {str(data.get('image'))[:120]}, is not named like an Adder plot")


def _annotator(who: object) -> str:
    if isinstance(who, dict):
        who = who.get("email") or who.get("id")
    return f"annotator {who}" if str(who).isdigit() else str(who or "Label Studio")
