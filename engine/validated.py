"""The base of the plain data that users build by hand."""

from __future__ import annotations

from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from engine.errors import CuelineError


class Validated(BaseModel):
    """Immutable and checked on construction. A bad value raises a one-line `CuelineError`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, str_strip_whitespace=True)

    def __init__(self, /, **fields: Any) -> None:
        try:
            super().__init__(**fields)
        except ValidationError as error:
            first = error.errors()[0]
            if first["type"] == "value_error":
                raise CuelineError(str(first["ctx"]["error"])) from None
            where = " ".join([type(self).__name__, *map(str, first["loc"])])
            raise CuelineError(f"{where}: {first['msg'][0].lower()}{first['msg'][1:]}.") from None
