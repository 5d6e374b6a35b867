"""Is the model better than clinical data alone, than random genes, than the signatures already known?"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from joblib import delayed

from prognosig_contracts.evidence import Yardstick
from prognosig_contracts.genes import find_features
from prognosig_contracts.tables import Floats, Ints
from prognosig_training.assembly.expression import MAX_MISSING_VALUES
from prognosig_training.cohort import Cohort, Features
from prognosig_training.evaluation.held_out import blocks_among
from prognosig_training.evaluation.intervals import Measured, estimate, mean_of
from prognosig_training.evaluation.metrics import measure
from prognosig_training.evaluation.nested import Evaluation, gathered, in_threads
from prognosig_training.evaluation.refitting import refit
from prognosig_training.methods import Method
from prognosig_training.progress import Progress
from prognosig_training.splits import evenly_spaced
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
        enough = [name for name, panel in panels.items() if len(panel) >= len(sets[name]) / 2]
        clinical = self._cohort.features.clinical
        measured = self._refitted([panels[name] for name in enough], clinical, "Known signatures") if enough else []
        results = []
        for name, panel in panels.items():
            fields: dict[str, Any] = {
                "kind": "signature",
                "name": name,
                "genes": len(sets[name]),
                "genes_found": len(panel),
            }
            if name in enough:
                results.append(self._compared(measured[enough.index(name)], **fields))
            else:
                results.append(
                    Yardstick(**fields, result="not evaluable", note="The cohort has under half of its genes.")
                )
        return results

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
        genes = np.unique(np.concatenate([panel for own in panels for panel in own]))
        features = Features(self._cohort.transformed[:, genes], genes, clinical, self._cohort.features.batches)
        features = features[self._rows]
        jobs = [
            delayed(refit)(
                self._method, features, self._outcome, split, [genes.searchsorted(panel) for panel in own], alike=alike
            )
            for own, splits in zip(panels, self._splits, strict=False)
            for split in splits
        ]
        outputs, folds = in_threads(jobs, self._progress, description), len(self._splits[0])
        return [
            [
                self._measure(gathered(one, self._splits[repeat]), repeat)
                for one in zip(*outputs[repeat * folds : (repeat + 1) * folds], strict=True)
            ]
            for repeat in range(len(panels))
        ]

    def _compared(self, measured: Sequence[Measured], note: str = "", **fields: Any) -> Yardstick:
        patients, folds = self._outcome.patients, len(self._splits[0])
        difference = estimate(
            [model.less(one) for model, one in zip(self._model, measured, strict=False)], patients, folds
        )
        if difference is None:
            return Yardstick(**fields, result="not evaluable", note=note)
        if len(self._rows) < len(self._cohort.features):
            note = f"{note} Fitted to {len(self._rows):,} of the samples, which favours the model.".strip()
        return Yardstick(
            **fields,
            estimate=estimate(measured, patients, folds),
            difference=difference,
            result="better" if difference.lower > 0 else "worse" if difference.upper < 0 else "no clear difference",
            note=note,
        )
