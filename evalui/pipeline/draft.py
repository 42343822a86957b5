"""What applying an eval would change, staged and not yet published. A file that has not changed is not read."""

from collections.abc import Mapping
from typing import Any

from evalui.errors import EvaluiError, FileError
from evalui.pipeline.importing import Changes, Index, Outputs, Progress, file_version, stage_cases, stage_outputs
from evalui.pipeline.sources import Source, place_in
from evalui.pipeline.vetting import Vetter
from evalui.records import counted, fingerprint
from evalui.spec import Eval, System
from evalui.store import cases
from evalui.store.evals import Saved
from evalui.store.staging import Writer


class Draft:
    def __init__(
        self, writer: Writer, spec: Eval, before: Saved | None, sources: Mapping[str, Source], progress: Progress
    ) -> None:
        self.db, self.writer, self.spec, self.before = writer.db, writer, spec, before
        self.sources, self.progress = sources, progress
        self.systems: list[tuple[int, System]] = []  # the version that each is to have
        self.replaces: dict[int, int] = {}  # a version that only adds outputs takes the number of the one before
        self.about_cases: dict[str, Any] = {}  # for the eval's row, if the cases were read
        self.notes: list[str] = []
        self.has_read = False  # any file
        self.has_changes = False  # to any case or output
        self._versions = cases.systems(self.db, writer.eval_id)
        self._outputs: dict[str, Outputs] = {}  # by system, of the files that were read
        self._earlier_set = before.case_set if before else None
        self._index: Index | None = None

    def stage(self) -> None:
        self._stage_cases()
        for system in self.spec.systems:
            version = self._imported_version(system) if system.outputs else self._generated_version(system)
            self.systems.append((version, system))

    def _stage_cases(self) -> None:
        spec, before, source = self.spec, self.before, self.sources.get(self.spec.cases)
        within = [system for system in spec.systems if system.outputs == spec.cases]
        digest = source and fingerprint(source.digest, dict(spec.columns), [(s.name, s.column) for s in within])
        if source and not (before and before.cases_digest == digest):
            vetter = Vetter(spec)
            outputs = [self._begin_outputs(system, source) for system in within]
            staged = stage_cases(self.writer, vetter, source, outputs, self._earlier_set, self.progress)
            self._index = staged.index
            self.about_cases = {"case_set": staged.case_set, "cases_digest": digest, "columns": list(vetter.columns)}
            self._note(staged.changes, "Cases")
            self._finish_vetting(vetter)
            return
        if before is None:
            raise EvaluiError(f"The eval needs its cases: {spec.cases} was not given.")
        if source:
            self.notes.append(Changes(same=cases.count(self.db, before.case_set)).told("Cases"))
        if before.spec != spec:
            self._vet_stored_cases(before)

    def _vet_stored_cases(self, before: Saved) -> None:
        vetter = Vetter(self.spec)
        problems = [
            f'{place_in(self.spec.cases, placed.number)} (id "{placed.case.key}"): {problem}'
            for placed in cases.each(self.db, before.case_set)
            if (problem := vetter.problem_with(placed.case))
        ]
        if problems:
            raise FileError(self.spec.cases, problems)
        self._finish_vetting(vetter)

    def _finish_vetting(self, vetter: Vetter) -> None:
        vetter.require_named_columns()
        if vetter.unsupported:
            number, example = counted(len(vetter.unsupported), "assertion"), min(vetter.unsupported)[:80]
            self.notes.append(f"Not run, as they need code or a model: {number}, such as {example}")

    def _generated_version(self, system: System) -> int:
        """Going back to an earlier prompt brings back its version, with its outputs."""
        for version in self._versions:
            if (version.spec.name, version.version) == (system.name, system.request_version):
                return version.id
        return self.writer.system(system, system.request_version)

    def _imported_version(self, system: System) -> int:
        last, source = self._last_import(system), self.sources.get(system.outputs or "")
        if source and system.outputs != self.spec.cases:
            unchanged = last is not None and last.version == file_version(self.spec, system, source)
            # New cases may lack an id that the same file of outputs has, so then it is read again.
            if self.about_cases or not unchanged:
                self._index = self._index or cases.index(self.db, self._earlier_set)
                stage_outputs(self._begin_outputs(system, source), self.spec, source, self._index, self.progress)
        if outputs := self._outputs.get(system.name):
            self._note(outputs.changes, f'Outputs of "{system.name}"')
            if last and not (outputs.changes.changed or outputs.changes.gone):
                self.replaces[outputs.id] = last.id
            return outputs.id
        if last is None:
            raise EvaluiError(f'The system "{system.name}" needs its file of outputs, {system.outputs}.')
        return last.id

    def _last_import(self, system: System) -> cases.SystemVersion | None:
        imported = [version for version in self._versions if version.spec.name == system.name and version.spec.outputs]
        return max(imported, key=lambda version: (version.current, version.number), default=None)

    def _begin_outputs(self, system: System, source: Source) -> Outputs:
        last, version = self._last_import(system), file_version(self.spec, system, source)
        self._outputs[system.name] = Outputs(self.writer, system, version, last.id if last else None)
        return self._outputs[system.name]

    def _note(self, changes: Changes, what: str) -> None:
        self.has_read = True
        self.has_changes |= bool(changes)
        self.notes.append(changes.told(what))
