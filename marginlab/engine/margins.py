"""What a run's margins show: their distributions, how sure each learner is, and which labels look wrong."""

from dataclasses import replace

import numpy as np

from marginlab.analysis.margins import QUANTILE_LEVELS, own
from marginlab.analysis.odds import SURE, HeldOdds, as_predictions, held_odds, sure_rows
from marginlab.analysis.selective import selective_errors
from marginlab.analysis.statistics import binomial_interval
from marginlab.analysis.suspects import Suspects, suspects
from marginlab.engine.record import DatasetRecord, LearnerRecord
from marginlab.engine.results import Distribution, LogOdds, Result
from marginlab.evaluation.decision import shifted
from marginlab.evaluation.job import rounded

_FEWEST_CLAIMED = 20  # A few bold rows do not make a learner confidently wrong.


def odds_of(data: DatasetRecord, learner: LearnerRecord) -> HeldOdds | None:
    """Put a finished learner's margins in log-odds, if it has any, and all in one unit."""
    folds = [fold for fold in learner.folds if fold]
    units = {fold.fit.margin_unit for fold in folds if fold.fit.margin_unit}
    said = data.predictions(learner) if len(units) == 1 else []
    if not said or any(
        each.margins is None or np.isnan(own(each.margins, data.held.y)).all() for each in said
    ):
        return None
    unmoved = [
        shifted(fold.as_predictions(), -np.array(fold.fit.offsets))
        if fold.fit.offsets
        else fold.as_predictions()
        for fold in folds
    ]
    return held_odds(data.held, said, data.by_repeat(unmoved), units.pop())


def read_margins(data: DatasetRecord, results: dict[str, Result]) -> Suspects:
    """Write what each learner's margins show into its result, and find the labels that they doubt."""
    held, ran = data.held, [each for each in data.learners if not (each.failure or each.baseline)]
    odds = {each.label: odds_of(data, each) for each in ran}
    # Labels alone say little of any one row, so they count only where no learner has margins.
    evidence = [said for each in odds.values() if each for said in each.calibrated] or [
        as_predictions(0.1 + np.eye(len(data.classes))[said.labels])
        for each in ran
        for said in data.predictions(each)
    ]
    doubted = suspects(held.y, evidence) if evidence else Suspects(np.arange(0), np.arange(0), 0.0)
    for learner in ran:
        result, found = results[learner.label], odds[learner.label]
        said, others = np.sum(result.confusion, axis=0), np.sum(result.confusion, axis=1)
        is_constant = said.sum() - said.max() < (others.sum() - others[said.argmax()]) / 10
        result = replace(result, nearly_constant=bool(is_constant or (found and found.is_flat)))
        if found:
            result = replace(
                _in_own_unit(data, learner, result),
                log_odds=_log_odds(data, learner, found, doubted.noise),
                selective_errors=selective_errors(held.y, held.folds, found.own_labels),
            )
        elif not result.no_margins:
            result = replace(result, no_margins={"its unit changes from fit to fit": len(learner.folds)})
        results[learner.label] = result
    return doubted


def _in_own_unit(data: DatasetRecord, learner: LearnerRecord, result: Result) -> Result:
    """Add its margins as it gave them. Each fit keeps quantiles of its training margins, which are pooled."""
    fits = [fold.fit for fold in learner.folds if fold and fold.fit.margin_unit]
    tested = np.array([own(each.margins, data.held.y) for each in data.predictions(learner)])  # type: ignore[arg-type]
    result = replace(
        result, margin_unit=fits[0].margin_unit, test_margins=_distribution(*_by_class(data, tested))
    )
    if not fits[0].train_margins:
        return result
    by_class = {
        name: np.concatenate([fit.by_class[k] for fit in fits]) for k, name in enumerate(data.classes)
    }
    return replace(
        result, train_margins=_distribution(np.concatenate([fit.train_margins for fit in fits]), by_class)
    )


def _log_odds(data: DatasetRecord, learner: LearnerRecord, odds: HeldOdds, noise: float) -> LogOdds:
    y, (values, by_class) = data.held.y, _by_class(data, odds.log_odds)
    own_chances = data.predictions(learner)
    has_own = all(
        each.probabilities is not None and np.isfinite(each.probabilities).all() for each in own_chances
    )
    sure, wrong = sure_rows(odds.calibrated, y) if odds.ceiling >= SURE else (0.0, 0.0)
    claimed, missed = sure_rows(own_chances if has_own else odds.calibrated, y)
    return LogOdds(
        **vars(_distribution(values, by_class)),
        class_quantiles={
            name: _quantiles(each) for name, each in by_class.items() if each.size and len(by_class) == 2
        },
        sure=sure / len(y),
        sure_error=wrong / sure if sure else None,
        claimed=claimed / len(y),
        claimed_error=missed / claimed if claimed else None,
        confidently_wrong=claimed >= _FEWEST_CLAIMED
        and binomial_interval(missed, claimed)[0] > 1 - SURE + noise,
    )


def _by_class(data: DatasetRecord, values: np.ndarray) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Give those of the tested rows' values that are known, all together and for each class."""
    known = ~np.isnan(values)
    labels = np.broadcast_to(data.held.y, values.shape)[known]
    return values[known], {name: values[known][labels == label] for label, name in enumerate(data.classes)}


def _distribution(values: np.ndarray, by_class: dict[str, np.ndarray]) -> Distribution:
    quantiles = _quantiles(values)
    medians = {name: rounded(np.median(part))[0] for name, part in by_class.items() if part.size}
    return Distribution(quantiles[0], quantiles[len(quantiles) // 2], quantiles, medians)


def _quantiles(values: np.ndarray) -> list[float]:
    return rounded(np.quantile(values, QUANTILE_LEVELS))
