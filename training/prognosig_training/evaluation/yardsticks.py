"""Is the model better than clinical data alone, than random genes, than the signatures already known?"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from joblib import delayed

from prognosig_contracts.evidence import Estimate, Yardstick
from prognosig_contracts.genes import find_features
from prognosig_contracts.tables import Floats, Ints
from prognosig_training.assembly.expression import MAX_MISSING_VALUES
from prognosig_training.cohort import Cohort, Features, Outcome, Survival
from prognosig_training.evaluation.held_out import blocks_among
from prognosig_training.evaluation.intervals import Measured, mean_of
from prognosig_training.evaluation.metrics import measure
from prognosig_training.evaluation.nested import Evaluation, gathered
from prognosig_training.evaluation.refitting import frozen_weights, refit
from prognosig_training.evaluation.signatures import LEAST_COVERAGE, compared, grouped, high_against_low
from prognosig_training.methods import Method, SurvivalMethod
from prognosig_training.parallel import in_parallel
from prognosig_training.progress import Progress
from prognosig_training.splits import Split, evenly_spaced
from prognosig_training.stats.moments import moments

_MOST_SAMPLES, _LARGEST_POOL = 6000, 5000
_FEWEST_PANELS, _MOST_PANELS = 19, 99
# In multiplications: what all the random panels may cost, and what one fit costs however small it is.
_BUDGET, _OVERHEAD = 5e10, 5e6


class Yardsticks:
    def __init__(self, evaluation: Evaluation, cohort: Cohort, method: Method, progress: Progress) -> None:
        self._evaluation, self._cohort, self._method, self._progress = evaluation, cohort, method, progress
        rows = self._rows = evenly_spaced(len(cohort.features), _MOST_SAMPLES)
        self._outcome = cohort.outcome[rows]
        self._splits = [
            [(train, test) for train, test in (blocks_among(split, rows) for split in repeat)]
            for repeat in evaluation.splits
        ]
        self._blocks = [blocks_among(repeat.blocks, rows) for repeat in evaluation.trial.repeats]
        self._model = [self._measure(one.output[rows], at) for at, one in enumerate(evaluation.trial.repeats)]
        self._summary = summary = moments(cohort.transformed)
        self._usable = summary.varying & (summary.measured >= (1 - MAX_MISSING_VALUES) * len(cohort.features))

    def clinical(self) -> Yardstick:
        context = self._cohort.context
        if not context.term_names:
            note = "No clinical columns were named; `--set compare_with=COL,COL` names them."
            return Yardstick(kind="clinical", name="clinical data alone", result="not evaluable", note=note)
        [measured] = self._refitted([np.zeros(0, dtype=np.intp)], context.terms, "Clinical data alone")
        return self._compared(measured, kind="clinical", name="clinical data alone", note=", ".join(context.term_names))

    def signatures(self, sets: Mapping[str, Sequence[str]]) -> list[Yardstick]:
        panels = {}
        for name, genes in sets.items():
            found = np.array([one[0] for one in find_features(genes, self._cohort.raw.features) if one], dtype=np.intp)
            panels[name] = np.unique(found[self._usable[found]])
        share = self._method.signature_coverage or LEAST_COVERAGE
        enough = {name: panel for name, panel in panels.items() if len(panel) >= share * len(sets[name])}
        refitted = dict(zip(enough, self._with_groups(list(enough.values())), strict=True)) if enough else {}
        results = []
        for name, panel in panels.items():
            fields: dict[str, Any] = {
                "kind": "signature",
                "name": name,
                "genes": len(sets[name]),
                "genes_found": len(panel),
            }
            if name in enough:
                measured, ratio = refitted[name]
                results.append(self._compared(measured, **fields, hazard_ratio=ratio, weights=self._weights(panel)))
            else:
                note = f"The cohort has under {share:.0%} of its genes."
                results.append(Yardstick(**fields, result="not evaluable", note=note))
        return results

    def _with_groups(self, panels: Sequence[Ints]) -> Iterator[tuple[list[Measured], Estimate | None]]:
        """For each panel, its figure on each repeat, and the hazard ratio of groups cut as the model's are."""
        clinical, method, outcome = self._cohort.features.clinical, self._method, self._outcome
        if not (isinstance(method, SurvivalMethod) and isinstance(outcome, Survival)):
            yield from ((list(one), None) for one in self._refitted(panels, clinical, "Known signatures"))
            return
        # The training rows are scored too, for their cut-offs.
        everyone = np.arange(len(self._rows))
        widened = [[(train, everyone) for train, _ in splits] for splits in self._splits]
        outputs = self._outputs([panels] * len(widened), clinical, "Known signatures", widened)
        for own in zip(*outputs, strict=True):
            repeats = [
                grouped(scores, splits, blocks, method)
                for scores, splits, blocks in zip(own, self._splits, self._blocks, strict=True)
            ]
            ratio = high_against_low(repeats, outcome, len(self._splits[0]), len(self._evaluation.trial.group_names))
            yield [self._measure(one.output, at) for at, one in enumerate(repeats)], ratio

    def _weights(self, panel: Ints) -> dict[str, float]:
        if not isinstance(self._outcome, Survival) or self._cohort.terms:
            return {}
        weights = frozen_weights(
            self._source(panel, self._cohort.features.clinical).part(self._rows, panel), self._outcome
        )
        return dict(zip(self._cohort.names(panel), weights.round(6).tolist(), strict=True))

    def random(self, seed: int) -> Yardstick:
        """The panels share out the repeats, and each is compared with the model on its own repeat's folds."""
        size, repeats = len(self._evaluation.evidence.selection), len(self._splits)
        pool, fields = self._pool(size), {"kind": "random", "name": "random gene panels", "genes": size}
        if len(pool) <= size:
            return Yardstick.model_validate(
                fields | {"result": "not evaluable", "note": "The cohort has no other genes."}
            )
        samples = len(self._rows)
        cost = len(self._splits[0]) * (samples * size * min(samples, size) + _OVERHEAD)
        # With fewer, no model could outdo 95% of them.
        count = max(_FEWEST_PANELS, self._method.random_panels or int(min(_BUDGET / cost, _MOST_PANELS)))
        random = np.random.default_rng([seed, size])
        panels = [random.choice(pool, size, replace=False) for _ in range(count)]
        shares = [panels[repeat::repeats] for repeat in range(min(repeats, count))]
        measured = self._by_repeat(shares, self._cohort.features.clinical, "Random gene panels", alike=True)
        as_good = sum(
            one.value >= model.value for own, model in zip(measured, self._model, strict=False) for one in own
        )
        result = self._compared(
            [mean_of(own) for own in measured],
            **fields,
            note=f"{count} panels of {size:,} from {len(pool):,} genes.",
            panels=sorted(round(one.value, 4) for own in measured for one in own),
            share_as_good=(as_good + 1) / (count + 1),
        )
        # Above the average panel is not enough: one random panel in twenty would be a discovery too.
        lucky = result.result == "better" and (as_good + 1) / (count + 1) > 0.05
        return result.model_copy(update={"result": "no clear difference"}) if lucky else result

    def _pool(self, size: int) -> Ints:
        """The genes that the method chose from, unless it was given little more than its panel."""
        candidates = self._cohort.features.genes
        pool = candidates if len(candidates) >= 5 * size else np.flatnonzero(self._usable)
        return pool[np.argsort(-self._summary.deviation[pool], kind="stable")[: max(_LARGEST_POOL, 2 * size)]]

    def _measure(self, output: Floats, repeat: int) -> Measured:
        return measure(self._outcome, output, self._blocks[repeat])[self._method.primary_metric]

    def _refitted(self, panels: Sequence[Ints], clinical: Floats, description: str) -> list[Sequence[Measured]]:
        """For each panel, its figure on each repeat."""
        return list(zip(*self._by_repeat([panels] * len(self._splits), clinical, description), strict=True))

    def _by_repeat(
        self, panels: Sequence[Sequence[Ints]], clinical: Floats, description: str, *, alike: bool = False
    ) -> list[list[Measured]]:
        return [
            [self._measure(gathered(one, self._splits[repeat]), repeat) for one in own]
            for repeat, own in enumerate(self._outputs(panels, clinical, description, self._splits, alike=alike))
        ]

    def _outputs(
        self,
        panels: Sequence[Sequence[Ints]],
        clinical: Floats,
        description: str,
        repeats: Sequence[Sequence[Split]],
        *,
        alike: bool = False,
    ) -> list[list[Sequence[Floats]]]:
        """Repeats by panels by folds."""
        genes = np.unique(np.concatenate([panel for own in panels for panel in own]))
        shared = self._method, self._source(genes, clinical), self._rows, genes, self._outcome
        jobs = [
            delayed(_refit_part)(*shared, split, [genes.searchsorted(panel) for panel in own], alike=alike)
            for own, splits in zip(panels, repeats, strict=False)
            for split in splits
        ]
        outputs, folds = in_parallel(jobs, self._progress, description), len(repeats[0])
        return [list(zip(*outputs[first : first + folds], strict=True)) for first in range(0, len(jobs), folds)]

    def _source(self, genes: Ints, clinical: Floats) -> Features:
        """The method's own matrix if it has the genes, since a cluster holds that one already."""
        own, every = replace(self._cohort.features, clinical=clinical), self._cohort.transformed
        return own if np.isin(genes, own.genes).all() else replace(own, expression=every[:, genes], genes=genes)

    def _compared(self, measured: Sequence[Measured], note: str = "", **fields: Any) -> Yardstick:
        if len(self._rows) < len(self._cohort.features):
            note = f"{note} Fitted to {len(self._rows):,} of the samples, which favours the model.".strip()
        return compared(self._model, measured, self._outcome.patients, len(self._splits[0]), note=note, **fields)


def _refit_part(
    method: Method,
    source: Features,
    rows: Ints,
    genes: Ints,
    outcome: Outcome,
    split: Split,
    panels: Sequence[Ints],
    *,
    alike: bool,
) -> list[Floats]:
    return refit(method, source.part(rows, genes), outcome, split, panels, alike=alike)
