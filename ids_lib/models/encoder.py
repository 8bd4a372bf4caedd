"""The first step of every pipeline: a table of flows becomes finite numbers."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data


class FlowEncoder(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Numbers text values, fills a missing number with the training mean and an infinite one with 0.

    A text column stays one column, of codes in alphabetical order; a missing or new value gets -1. It keeps
    a categorical type, so that selectors further on still treat it as nominal.

    Attributes
    ----------
    categories_ : dict
        Each text column's values in the training rows.
    means_ : dict
        Each number column's mean over its finite training values.

    Examples
    --------
    >>> flows = pd.DataFrame({"proto": ["udp", "tcp", "udp"], "rate": [4.0, np.nan, np.inf]})
    >>> FlowEncoder().fit_transform(flows).to_dict("list")
    {'proto': [1, 0, 1], 'rate': [4.0, 4.0, 0.0]}
    """

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        """Learn the codes and the means."""
        validate_data(self, X, skip_check_array=True)
        self.categories_, self.means_ = {}, {}
        for name, column in pd.DataFrame(X).items():
            if pd.api.types.is_numeric_dtype(column.dtype):
                values = column.to_numpy(dtype=float, na_value=np.nan)
                finite = values[np.isfinite(values)]
                self.means_[name] = float(finite.mean()) if len(finite) else 0.0
            else:
                self.categories_[name] = sorted(column.dropna().unique(), key=str)
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        """The same table, encoded and filled."""
        check_is_fitted(self)
        validate_data(self, X, skip_check_array=True, reset=False)
        X = pd.DataFrame(X)
        encoded = {name: self._encode(name, column) for name, column in X.items()}
        return pd.DataFrame(encoded, index=X.index, copy=False)

    def _encode(self, name: Any, column: pd.Series) -> Any:
        if name in self.categories_:
            known = self.categories_[name]
            return pd.Categorical(pd.Index(known).get_indexer(pd.Index(column)), range(-1, len(known)))
        values = column.to_numpy(dtype=float, na_value=np.nan)
        return np.nan_to_num(values, nan=self.means_[name], posinf=0, neginf=0)
