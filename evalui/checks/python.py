"""The user's own function grades the answer."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from copy import deepcopy
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

from pydantic import field_validator

from evalui.checks.base import Check, Verdict
from evalui.checks.text import quote
from evalui.errors import FileError
from evalui.records import Case


class Python(Check):
    """Only `bind` loads code. A check that came from an upload or a form is never bound, and so runs nothing."""

    type: Literal["python"] = "python"
    function: str

    _grader: Callable[[str, dict[str, Any]], Any] | None = None

    @field_validator("function")
    @classmethod
    def _names_a_function(cls, function: str) -> str:
        file, _, name = function.rpartition(":")
        if not file.endswith(".py") or not name.isidentifier():
            raise ValueError('write it as "file.py:name"')
        return function

    @property
    def title(self) -> str:
        return self.name or self.function

    @property
    def uses_expected(self) -> bool:
        return bool(self.expected)

    @property
    def proves_right(self) -> bool:
        return True

    def bind(self, folder: Path) -> "Python":
        """A copy that can grade. This runs the file, whose path is relative to `folder`."""
        file, _, name = self.function.rpartition(":")
        path = (folder / file).resolve()
        try:
            source = path.read_bytes()
        except OSError as error:
            raise FileError(file, [error.strerror or "cannot be read"]) from None
        bound = self.model_copy()
        try:
            bound._grader = getattr(_run(source, path), name, None)
        except (Exception, SystemExit) as error:
            raise FileError(file, [_described(error, path.name)]) from None
        if not callable(bound._grader):
            raise FileError(file, [f'has no function named "{name}"'])
        return bound

    def compare(self, answer: str, expected: Any, case: Case) -> Verdict:
        if self._grader is None:
            return Verdict("error", "a python check runs only when its eval file is run from the command line")
        try:
            with redirect_stdout(sys.stderr):  # a stray print must not spoil `--json`
                result = self._grader(answer, deepcopy(case.fields))
        except (Exception, SystemExit) as error:
            return Verdict("error", _described(error, Path(self.function.rpartition(":")[0]).name), answer)
        passed, reason = result if isinstance(result, tuple) and len(result) == 2 else (result, "")
        reason = str(reason or f"{self.function} returned {passed}")
        if passed is None:
            return Verdict("not_applicable", reason)
        if type(passed).__name__ != "bool":  # by name, to take in NumPy's
            wanted = "return True, False or None, alone or with a reason"
            return Verdict("error", f"{self.function} returned {quote(repr(result))}; {wanted}", answer)
        return Verdict("pass" if passed else "fail", reason, answer)


def _run(source: bytes, path: Path) -> ModuleType:
    """Not an import, which could take stale bytecode after a quick edit."""
    name = f"evalui_check_{hashlib.sha256(source).hexdigest()}"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # for the modules that lie beside it
    with redirect_stdout(sys.stderr):
        exec(compile(source, path, "exec"), module.__dict__)
    return module


def _described(error: BaseException, file: str) -> str:
    import traceback

    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if Path(frame.filename).name == file]
    return f"{type(error).__name__}: {error}" + (f" ({file}, line {lines[-1]})" if lines else "")
