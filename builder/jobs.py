"""The builder's work as the app starts it, through `lofar_curator.jobs`."""

from typing import Any

from pydantic import BaseModel

from lofar_curator.builder import building, planning
from lofar_curator.builder.recipe import Recipe
from lofar_curator.model.progress import Progress
from lofar_curator.workspace import Workspace

MOST_SHOWN = 50


class Outcome(BaseModel):
    """`conflicts` has the label of each sample in each set of duplicates that disagree."""

    headline: str
    table: list[list[str]]
    left_out: dict[str, int]
    left_out_names: dict[str, list[str]]
    warnings: list[str]
    conflicts: list[dict[str, str]]


def preview(workspace: Workspace, progress: Progress, recipe: dict[str, Any], fresh_split: bool) -> str:
    plan = planning.preview(workspace, Recipe.of(recipe), fresh_split=fresh_split, progress=progress)
    return _outcome(plan, plan.headline("would hold"))


def build(workspace: Workspace, progress: Progress, recipe: dict[str, Any], fresh_split: bool) -> str:
    plan = building.build(workspace, Recipe.of(recipe), fresh_split=fresh_split, progress=progress).plan
    return _outcome(plan, plan.headline("holds"))


def _outcome(plan: planning.Plan, headline: str) -> str:
    manifest = plan.manifest
    return Outcome(
        headline=headline,
        table=manifest.count_table(),
        left_out=manifest.left_out,
        left_out_names={
            reason: [each.sample for each in plan.left_out if each.reason == reason][:MOST_SHOWN]
            for reason in manifest.left_out
        },
        warnings=manifest.warnings,
        conflicts=[
            {each.name: str(each.label) for each in group[:6]} for group in plan.conflicts[:MOST_SHOWN]
        ],
    ).model_dump_json()
