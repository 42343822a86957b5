from typing import Any, Literal

from evalui.criteria.base import Criterion, Option


class PassFail(Criterion):
    type: Literal["pass_fail"] = "pass_fail"

    def choices(self) -> list[Option]:
        return [Option("pass", "Pass"), Option("fail", "Fail")]

    @property
    def measured_as(self) -> str:
        return "pass_fail"

    @property
    def gates(self) -> bool:
        return True

    def passes(self, value: Any) -> bool | None:
        return {"pass": True, "fail": False}.get(value)
