"""Study 2's networks, selectors and pipelines, by name."""

from dataclasses import replace
from typing import Any

import pandas as pd
from sklearn.decomposition import PCA
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from ids_lib.experiments.fitting import Result, Results
from ids_lib.experiments.parallel import compute_all
from ids_lib.experiments.timed import steps_of
from ids_lib.models.encoder import FlowEncoder
from ids_lib.models.selectors.cfs import CFSSelector
from ids_lib.models.selectors.ranking import (
    GainRatioSelector,
    InfoGainSelector,
    PearsonSelector,
    SymmetricalUncertaintySelector,
)
from ids_lib.networks.dense import ANNClassifier, DNNClassifier
from ids_lib.networks.tabnet import TabNetClassifier


def three_networks() -> dict[str, Any]:
    """Study 2's classifiers, in the order of its tables."""
    return {
        "ANN": ANNClassifier(),
        "TabNet": TabNetClassifier(),
        "DNN": DNNClassifier(),
    }


def five_selectors() -> dict[str, Any]:
    """Study 2's selectors, under the names that its tables use."""
    return {
        "CFS": CFSSelector(),
        "Pearson": PearsonSelector(k=32),
        "GR": GainRatioSelector(k=51),
        "IG": InfoGainSelector(k=45),
        "SU": SymmetricalUncertaintySelector(k=60),
    }


def pipeline(
    network: Any, selector: Any = None, *, scale: bool = False, variance_kept: float | None = None
) -> Pipeline:
    """Encode, select, standardise, project and classify, less the steps that are not asked for.

    `variance_kept` adds PCA, and implies no scaling: our reading of the paper's Table 7 passes both.
    """
    scaler = StandardScaler() if scale else None
    projection = None if variance_kept is None else PCA(variance_kept)
    steps = FlowEncoder(), selector, scaler, projection, network
    return make_pipeline(*(step for step in steps if step is not None))


def best_pipeline() -> Pipeline:
    """The paper's best model: Pearson's features, standardised, then PCA and the ANN."""
    return pipeline(ANNClassifier(), five_selectors()["Pearson"], scale=True, variance_kept=0.99)


def without_added_step(results: Results) -> Results:
    """The same fits, where each TabNet predicts with its last epoch's statistics, as the paper's does."""
    calls = {
        fit: (make_pipeline(*fit.model[:-1], fit.model[-1].as_last_epoch_left_it()), fit.split.X_test)
        for fits in results.values()
        for fit in fits
        if isinstance(steps_of(fit.call.arguments[0])[-1], TabNetClassifier)
    }
    undone: dict[Result, Result] = {}
    for fit, predicted in compute_all(_predict, calls).items():
        scored = replace(fit.fit, predicted={"test": predicted})
        undone[fit] = Result(fit.split, scored, replace(fit.call, key=None), calls[fit][0])
    return Results({name: [undone.get(fit, fit) for fit in fits] for name, fits in results.items()})


def _predict(model: Pipeline, X: pd.DataFrame) -> pd.Categorical:
    return pd.Categorical(model.predict(X))
