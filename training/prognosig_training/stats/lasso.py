"""The grouped multinomial lasso, as glmnet defines it: mean log loss plus the penalty times each gene's weights' norm.

Each penalty is solved by accelerated proximal gradient steps on the genes that may be active. The optimality
conditions are then checked on all genes.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from prognosig_contracts.tables import Floats, Ints
from prognosig_training.stats.compiled import add_scaled, dot, kernel

_MAX_STEPS = 5000
# glmnet also ends its path when this little of the deviance is left.
_SATURATED = 1e-3


@dataclass(frozen=True)
class LassoFit:
    """`weights` has a row for each of the selected `genes`, and a column for each class."""

    genes: Ints
    weights: Floats
    intercepts: Floats

    def scores(self, x: Floats) -> Floats:
        return x[:, self.genes] @ self.weights + self.intercepts


def penalty_grid(x: Floats, codes: Ints, count: int = 100) -> Floats:
    """From the least penalty that selects nothing, down to a hundredth of it."""
    member = codes == np.unique(codes)[:, None]
    largest = np.linalg.norm((member - member.mean(axis=1, keepdims=True)) @ x, axis=0).max() / len(x)
    return max(largest, 1e-9) * np.geomspace(1, 0.01, count)


def lasso_path(x: Floats, codes: Ints, penalties: Floats, tolerance: float = 1e-3) -> Iterator[LassoFit]:
    """A fit for each of the falling `penalties`, for standardised `x`. The classes are those of `np.unique(codes)`.

    `tolerance` bounds the error in each gene's gradient, as a share of the penalty.
    """
    member = (codes == np.unique(codes)[:, None]) * 1.0
    shares = member.mean(axis=1)
    # The first row is the intercept's.
    design = np.ascontiguousarray(np.vstack([np.ones(len(x)), x.T]))
    weights, residuals = np.zeros((len(design), len(member))), (shares[:, None] - member) / len(x)
    weights[0] = np.log(shares) - np.log(shares).mean()
    pull, earlier = np.linalg.norm(design @ residuals.T, axis=1), weights.copy()
    previous, step, loss, null_loss = penalties[0], 1.0, np.inf, -shares @ np.log(shares)
    for penalty in penalties:
        if loss > _SATURATED * null_loss:
            active = np.count_nonzero(weights, axis=1) > 0
            working = active | (pull > penalty * (1 - (previous - penalty) / previous / 2))
            working[0] = True
            # The path is nearly straight, so the last move is a good guess at the next.
            weights, earlier = weights + (weights - earlier) * active[:, None], weights
            while True:
                own = weights[working]
                loss, step = _descend(design[working], member, own, residuals, penalty, step, tolerance * penalty)
                weights[working] = own
                pull = np.linalg.norm(design @ residuals.T, axis=1)
                if not (missed := ~working & (pull > penalty * (1 + tolerance))).any():
                    break
                working |= missed
        genes, previous = np.flatnonzero(np.abs(weights[1:]).max(axis=1) > 1e-12), penalty
        yield LassoFit(genes, weights[genes + 1], weights[0].copy())


@kernel
def _descend(
    design: Floats, member: Floats, weights: Floats, residuals: Floats, penalty: float, step: float, tolerance: float
) -> tuple[float, float]:
    """FISTA with restarts and a step that adapts. Updates `weights` and `residuals`; gives the loss and the step."""
    scores = _scores(design, weights)
    ahead, scores_ahead, gradient = weights.copy(), scores.copy(), np.empty_like(weights)
    momentum, loss, at_ahead = 1.0, 0.0, np.empty_like(residuals)
    for _ in range(_MAX_STEPS):
        loss_ahead = _loss(scores_ahead, member, at_ahead)
        for gene in range(len(design)):
            for k in range(len(member)):
                gradient[gene, k] = dot(design[gene], at_ahead[k])
        step *= 1.1
        while True:
            trial = _shrunk(ahead - step * gradient, step * penalty)
            move, trial_scores = (trial - ahead).ravel(), _scores(design, trial)
            loss = _loss(trial_scores, member, residuals)
            if not loss > loss_ahead + dot(gradient.ravel(), move) + dot(move, move) / (2 * step) + 1e-14:
                break
            step *= 0.6
        if dot(move, (trial - weights).ravel()) < 0:
            momentum = 1.0
        following = (1 + np.sqrt(1 + 4 * momentum**2)) / 2
        share, momentum = (momentum - 1) / following, following
        ahead, scores_ahead = trial + share * (trial - weights), trial_scores + share * (trial_scores - scores)
        weights[:], scores = trial, trial_scores
        if np.abs(move).max() <= tolerance * step:
            break
    return loss, step


@kernel
def _scores(design: Floats, weights: Floats) -> Floats:
    scores = np.zeros((weights.shape[1], design.shape[1]))
    for gene in range(len(design)):
        for k in range(weights.shape[1]):
            if weights[gene, k]:
                add_scaled(scores[k], weights[gene, k], design[gene])
    return scores


@kernel
def _shrunk(weights: Floats, amount: float) -> Floats:
    for gene in range(1, len(weights)):
        factor = max(0.0, 1 - amount / (np.sqrt(dot(weights[gene], weights[gene])) + 1e-300))
        for k in range(weights.shape[1]):
            weights[gene, k] *= factor
    return weights


@kernel
def _loss(scores: Floats, member: Floats, residuals: Floats) -> float:
    """The mean log loss. Its gradient in the scores goes to `residuals`."""
    classes, samples = scores.shape
    loss = 0.0
    for i in range(samples):
        top, total = -np.inf, 0.0
        for k in range(classes):
            top = max(top, scores[k, i])
        for k in range(classes):
            residuals[k, i] = np.exp(scores[k, i] - top)
            total += residuals[k, i]
            loss -= member[k, i] * scores[k, i]
        loss += top + np.log(total)
        for k in range(classes):
            residuals[k, i] = (residuals[k, i] / total - member[k, i]) / samples
    return loss / samples
