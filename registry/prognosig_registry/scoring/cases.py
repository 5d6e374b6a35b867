"""The self-test: before a model serves, it must give the answers that it gave when it was made."""

import math
from collections.abc import Sequence
from dataclasses import replace

from prognosig_contracts.errors import BundleError
from prognosig_contracts.samples import Sample
from prognosig_registry.bundle import Bundle, Case, damaged
from prognosig_registry.scoring.batches import from_samples
from prognosig_registry.scoring.scorer import Scorer
from prognosig_registry.scoring.synthetic import synthetic_samples

CASES = 3
# Loose enough for another processor's rounding.
_TOLERANCE = 1e-6
_DRAWS = 8


def with_cases(bundle: Bundle) -> Bundle:
    """Any cases that it had, as an adapted model has its parent's, are replaced."""
    samples = synthetic_samples(bundle, _DRAWS)
    answered = zip(samples, _figures(Scorer(bundle), samples), strict=True)
    cases = [Case(sample=sample, expected=figures) for sample, figures in answered if figures]
    return replace(bundle, cases=cases[:CASES])


def tested_scorer(bundle: Bundle) -> Scorer:
    """A bundle without cases, as in format 1, only has to run and give numbers."""
    try:
        scorer = Scorer(bundle)
        answers = _figures(scorer, [case.sample for case in bundle.cases] or synthetic_samples(bundle, CASES))
    except BundleError:
        raise
    except Exception as error:  # Parts that do not fit each other can fail in any way.
        raise damaged(f"its parts do not fit together ({type(error).__name__})") from None
    if not all(math.isfinite(value) for figures in answers for value in figures.values()):
        raise damaged("its answers are not numbers")
    for case, figures in zip(bundle.cases, answers, strict=False):
        for name, expected in case.expected.items():
            if not math.isclose(figures.get(name, math.nan), expected, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE):
                raise BundleError(
                    f"The model fails its self-test: {name!a} of a stored case was {expected:.6g} and is now "
                    f"{figures.get(name, 'missing')}. Use the releases that its card lists, or train it again."
                )
    return scorer


def _figures(scorer: Scorer, samples: Sequence[Sample]) -> list[dict[str, float]]:
    """The numbers of each answer, from which its groups and labels follow. A refusal has none."""
    answers = []
    for one in scorer.respond(from_samples(samples))["predictions"]:
        figures = {f"probability_{label}": value for label, value in one.get("probabilities", {}).items()}
        figures |= {"risk_score": one["risk_score"]} if "risk_score" in one else {}
        for point in one.get("survival", ()):
            name = f"survival_{point['years']:g}y"
            figures |= {name: point["probability"], f"{name}_lower": point["lower"], f"{name}_upper": point["upper"]}
        answers.append(figures)
    return answers
