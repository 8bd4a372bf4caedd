"""XGBoost for labels as they come."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data
from xgboost import XGBClassifier


@dataclass(kw_only=True, repr=False, eq=False)
class XGBoostClassifier(ClassifierMixin, BaseEstimator):
    """XGBoost with study 1's settings. It numbers the classes itself, which XGBoost leaves to its caller.

    Parameters
    ----------
    n_estimators, max_depth, learning_rate, random_state
        As in XGBoost.
    class_weight : "balanced", dict or None

    Attributes
    ----------
    model_ : XGBClassifier
        Fitted on the positions of the labels in `classes_`.
    """

    n_estimators: int = 100
    max_depth: int = 10
    learning_rate: float = 0.1
    class_weight: str | dict | None = None
    random_state: int | None = None

    def fit(self, X: Any, y: Any) -> Self:
        """Train on one thread, like every fit in the book."""
        X, y = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("Training needs two classes or more, and the rows hold one class.")
        settings = self.get_params()
        class_weight = settings.pop("class_weight")
        weights = None if class_weight is None else compute_sample_weight(class_weight, y)
        self.model_ = XGBClassifier(n_jobs=1, **settings).fit(X, codes, sample_weight=weights)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class, in the order of `classes_`."""
        check_is_fitted(self)
        return self.model_.predict_proba(validate_data(self, X, dtype=np.float32, reset=False))

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class of each row."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]
