"""Which patients of a clinical table were tested for alterations, and which genes are altered in each."""

from collections.abc import Mapping, Sequence

import numpy as np

from prognosig_contracts.barcodes import is_normal, join_key, patient_of
from prognosig_contracts.errors import InputError, some
from prognosig_contracts.files.columns import count_known
from prognosig_contracts.files.mutations import Alterations
from prognosig_contracts.genes import find_features
from prognosig_contracts.joining import clinical_rows
from prognosig_contracts.tables import Flags, Table
from prognosig_training.assembly.patients import patient_column
from prognosig_training.assembly.roster import Roster, matching

_UNTESTED = {
    "mutation": "not in the MAF file, so perhaps never sequenced (--all-sequenced counts them as unmutated)",
    "copy_number": "no copy-number calls",
}


class Tested:
    """`roster` has one row a patient. An alteration in any of a patient's tumour samples is the patient's."""

    def __init__(
        self,
        table: Table,
        kinds: Mapping[str, Alterations],
        where: Sequence[str],
        follow_up: Sequence[str],
        *,
        all_sequenced: bool = False,
    ) -> None:
        self.roster = roster = Roster(table.ids, table.columns, table.source)
        self._kinds, self._patient_of = kinds, {}
        column, used = patient_column(None, roster), [roster.name(name) for name in follow_up]
        named = table.columns[column] if column else table.ids
        self._patients = [patient_of(id) or join_key(name or id) for id, name in zip(table.ids, named, strict=True)]
        for condition in where:
            roster.keep(matching(roster, condition, staged=True), f"excluded by --where {condition}")
        self._keep_one_row_each(used)
        for kind, alterations in kinds.items():
            tumours = [sample for sample in alterations.samples if not is_normal(sample)]
            data = f"the {kind.replace('_', '-')} data"
            if not count_known(table.ids, tumours)[0]:
                raise InputError(
                    f"No tumour of {data} ({some(alterations.samples, 3)}) is in {table.source} "
                    f"({some(table.ids, 3)}). Give both the same ids."
                )
            rows = clinical_rows(tumours, table, used)
            own = {sample: self._patients[row] for sample, row in zip(tumours, rows, strict=True) if row is not None}
            self._patient_of[kind], tested = own, set(own.values())
            if unused := len(alterations.samples) - len(own):
                roster.remarks.append(f"{unused:,} samples of {data} are normal tissue or have no clinical row.")
            if not (all_sequenced and kind == "mutation"):
                roster.keep((self._patients[row] in tested for row in roster.rows), _UNTESTED[kind])

    def altered(self, genes: Sequence[str]) -> dict[str, Flags]:
        """For each kind of alteration, genes by the roster's patients."""
        place = {self._patients[row]: at for at, row in enumerate(self.roster.rows)}
        found = {kind: np.zeros((len(genes), len(place)), dtype=bool) for kind in self._kinds}
        for kind, alterations in self._kinds.items():
            spelled, owner = list(alterations.altered), self._patient_of[kind]
            for flags, positions in zip(found[kind], find_features(genes, spelled), strict=True):
                patients = {owner.get(sample) for at in positions for sample in alterations.altered[spelled[at]]}
                flags[[place[patient] for patient in patients if patient in place]] = True
        return found

    def remarks(self) -> list[str]:
        dropped = [f"Left out {count:,}: {reason}." for reason, count in self.roster.dropped.items()]
        return [*dropped, *self.roster.remarks, *(one for kind in self._kinds.values() for one in kind.remarks)]

    def _keep_one_row_each(self, used: Sequence[str]) -> None:
        roster, first = self.roster, dict[str, int]()
        for row in roster.rows:
            earlier = first.setdefault(self._patients[row], row)
            if differing := [name for name in used if roster.columns[name][row] != roster.columns[name][earlier]]:
                raise InputError(
                    f"The clinical rows of patient {self._patients[row][:80]} differ in {some(differing)}. "
                    "Keep one row for each patient."
                )
        roster.keep((first[self._patients[row]] == row for row in roster.rows), "a further row of the same patient")
