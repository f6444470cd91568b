"""What a dataset is to hold. A TOML file, the command line and the app all give the same fields."""

import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from lofar_curator.errors import InputError, InvalidError
from lofar_curator.model.datasets import Layout
from lofar_curator.model.filters import EVERYTHING, LIST_FIELDS, SampleFilter
from lofar_curator.model.views import DEFAULT_CLIP, MAX_CLIP, View

MAX_RECIPE_BYTES = 16 << 20

# Anomalies for each normal test sample in the ROAD paper, under its class names and under our nearest ones.
ROAD_RATES = {
    "oscillating_tile": 0.01,
    "first_order_high_noise": 0.01,
    "high_noise_elements": 0.01,
    "first_order_data_loss": 0.02,
    "third_order_data_loss": 0.04,
    "data_loss": 0.06,
    "rfi_ionosphere_reflect": 0.04,
    "lightning": 0.06,
    "galactic_plane": 0.08,
    "source_in_sidelobes": 0.06,
    "strong_radio_emitter": 0.06,
    "solar_storm": 0.02,
}

_UNKNOWN_FIELD = ("extra_forbidden", "unexpected_keyword_argument")
_FORMS = {
    "name": "use letters, digits, dots, hyphens and underscores, and start with a letter or digit",
    "size": "give one length or two, for time and frequency, each from 1 to 4096",
    "splits": "give three shares, for train, validation and test, such as 80/0/20",
}


def _listed(value: object) -> object:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


_as_list = BeforeValidator(_listed)
_as_pair = BeforeValidator(lambda value: (value, value) if isinstance(value, int) else value)
Names = Annotated[list[str], _as_list]
Share = Annotated[float, Field(ge=0, le=100)]
Length = Annotated[int, Field(ge=1, le=4096)]
Optional = Literal["unlabelled", "unsure", "disputed", "excluded", "narrow", "ignored"]


def _single_names_as_lists(fields: object) -> object:
    if not isinstance(fields, Mapping):
        return fields
    return {name: _listed(value) if name in LIST_FIELDS else value for name, value in fields.items()}


class Recipe(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str = Field("dataset", pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,79}$")
    layout: Layout = Layout.NATIVE
    size: Annotated[tuple[Length, Length], _as_pair] = Field((256, 256), description="Time, frequency.")
    view: View | None = Field(None, description="Without one, the data are linear amplitudes.")
    clip: float = Field(DEFAULT_CLIP, ge=0, le=MAX_CLIP, description="The percentile of the clip view.")
    filter: Annotated[SampleFilter, BeforeValidator(_single_names_as_lists)] = EVERYTHING
    include: Annotated[list[Optional], _as_list] = Field([], description="Let in what stays out by default.")
    drop: Names = Field([], description="Leave out the samples that have any of these classes.")
    merge: dict[str, str] = Field({}, description="Count each of these classes as another, old or new.")
    fold: Names = Field([], description="Count these classes as normal.")
    splits: tuple[Share, Share, Share] = Field((70, 10, 20), description="Train, validation and test.")
    seed: int = Field(0, ge=0, lt=2**53)
    normal_train: bool = Field(False, description="Keep anomalies out of the training set.")
    test_rates: dict[str, Share] | Literal["road"] = Field(
        {}, description="Anomalies for each normal test sample."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if min(abs(sum(self.splits) - whole) / whole for whole in (1, 100)) > 0.011:
            raise ValueError(f"the splits must add up to 100 or to 1, not {sum(self.splits):g}")
        if self.layout is Layout.ROAD and self.view:
            raise ValueError("ROAD's loader takes a logarithm, so the road layout cannot have a view")
        if self.layout is Layout.ROAD and {"unlabelled", "unsure", "disputed"} & set(self.include):
            raise ValueError("the road layout has no place for samples that are neither normal nor anomalous")
        return self

    @property
    def shares(self) -> tuple[float, ...]:
        return tuple(round(share / sum(self.splits), 9) for share in self.splits)

    def splits_like(self, other: Self) -> bool:
        return (self.shares, self.seed) == (other.shares, other.seed)

    @classmethod
    def of(cls, fields: Mapping[str, Any]) -> Self:
        """Like the constructor, but raises `InvalidError` with a short message."""
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"][:2]))
            cause = "there is no such field" if first["type"] in _UNKNOWN_FIELD else first["msg"]
            if first["loc"] and first["loc"][0] in _FORMS:
                where, cause = str(first["loc"][0]), _FORMS[str(first["loc"][0])]
            raise InvalidError(
                f"{where}: {cause}" if where else cause.removeprefix("Value error, ")
            ) from error

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            if path.stat().st_size > MAX_RECIPE_BYTES:
                raise InvalidError(f"a recipe holds at most {MAX_RECIPE_BYTES >> 20} MB")
            return cls.of(tomllib.loads(path.read_text("utf-8-sig")))
        except OSError as error:
            raise InputError(path, (error.strerror or str(error)).lower()) from error
        except (ValueError, RecursionError) as error:
            raise InputError(path, f"it is not TOML in UTF-8: {error}") from error
        except InvalidError as error:
            raise InputError(path, str(error)) from error

    def changed(self, fields: Mapping[str, Any]) -> Self:
        """With these fields replaced. Those of `filter` are replaced one by one."""
        own = self.model_dump()
        return self.of({**own, **fields, "filter": own["filter"] | fields.get("filter", {})})
