"""The scikit-learn face that every network shares."""

import math
import random
import sys
import threading
import uuid
from collections import OrderedDict
from collections.abc import Callable
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ids_lib.machine import clock
from ids_lib.source import library_code

if TYPE_CHECKING:
    from ids_lib.networks.padding import PaddedLoop

# Settings that act outside the compiled step: fits that differ only in these share a loop.
_OUTSIDE_THE_STEP = {
    *("epochs", "learning_rate", "class_weight", "random_state"),
    *("patience", "halving_patience", "validation_fraction"),
}
_LOOPS_KEPT = 12
_FEWEST_VALIDATION_ROWS = 20
_loops: "OrderedDict[tuple, PaddedLoop]" = OrderedDict()
_loop_lock = threading.RLock()


class NetworkClassifier(ClassifierMixin, BaseEstimator):
    """Base of the Keras classifiers. A subclass stores its settings and implements `_build`.

    A fitted classifier holds its weights as NumPy arrays, so it pickles like any other estimator.

    Attributes
    ----------
    classes_ : ndarray
    history_ : dict of lists
        `loss` an epoch and, where training stops early, `val_loss`.
    n_parameters_ : int
        As Keras counts them: the normalisation layers' moving averages are included.
    setup_seconds_ : float
        The CPU time that `fit` spent loading TensorFlow and compiling, as opposed to training.
    """

    epochs: int
    batch_size: int
    learning_rate: float
    class_weight: str | dict | None
    random_state: int | None
    patience: int | None = None
    halving_patience: int | None = None
    validation_fraction: float = 0.0
    _own_loop: uuid.UUID | None = None  # names a loop that no other fit may share
    _adam: ClassVar[dict[str, float]] = {}  # where it departs from Keras's defaults
    _shortest_batch: float = 8  # the variance of fewer rows would spoil a normalisation's moving averages
    # Below this many steps, compiling takes longer than it saves.
    _steps_worth_compiling: float = 1500

    def _build(self, n_features: int, n_classes: int, momentum: float) -> Any:
        """A new Keras model that gives logits. `momentum` is for its normalisation layers."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any, X_val: Any = None, y_val: Any = None) -> Self:
        """Train. A network that stops early watches `X_val`, or else a share of `X` that it sets aside."""
        check_scalar(self.epochs, "epochs", Integral, min_val=1)
        check_scalar(self.batch_size, "batch_size", Integral, min_val=1)
        check_scalar(self.learning_rate, "learning_rate", Real, min_val=0, include_boundaries="neither")
        X, y = validate_data(self, X, y, dtype=np.float32, order="C")
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("Training needs two classes or more, and the rows hold one class.")
        codes = codes.astype(np.int32)
        class_weights = compute_class_weight(self.class_weight, classes=self.classes_, y=y).astype(np.float32)
        self._seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        rng = np.random.default_rng(self._seed)

        validation = None
        if self.patience is not None and X_val is not None:
            known = np.isin(y_val, self.classes_)
            X_val = validate_data(self, X_val, dtype=np.float32, order="C", reset=False)[known]
            validation = X_val, np.searchsorted(self.classes_, np.asarray(y_val)[known]).astype(np.int32)
        elif self.patience is not None:
            held_out = _stratified_share(codes, self.validation_fraction, rng)
            if held_out.sum() >= _FEWEST_VALIDATION_ROWS:
                validation = X[held_out], codes[held_out]
                X, codes = X[~held_out], codes[~held_out]

        steps = math.ceil(len(X) / self.batch_size)
        self._momentum = _momentum_for(steps if validation else steps * self.epochs)
        with _loop_lock:
            started = clock()
            from ids_lib.networks.padding import width_for  # loads TensorFlow, so it is on that clock

            if not _is_unedited(type(self)):
                self._own_loop = uuid.uuid4()
            compiled = steps * self.epochs >= self._steps_worth_compiling
            self._columns = width_for(self, steps * self.epochs)
            loop = self._loop()
            run_epoch = loop.epoch_runner(X, codes, class_weights[codes], compiled)
            loop.restart(start := self._new_model(self.n_features_in_), self.learning_rate)
            self.setup_seconds_ = clock() - started
            self.history_: dict[str, list[float]] = {"loss": []}
            watch = validation and (lambda: loop.loss(*validation, class_weights[validation[1]]))
            self._train(loop, lambda: run_epoch(rng.permutation(len(X))), watch)
            self.n_parameters_ = start.count_params()
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class, in the order of `classes_`."""
        logits = self._apply(X, lambda loop, rows: loop.logits(rows)).astype(np.float64)
        return expit(np.hstack([-logits, logits])) if logits.shape[1] == 1 else softmax(logits, axis=1)

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class of each row."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _apply(self, X: Any, function: Callable[["PaddedLoop", np.ndarray], np.ndarray]) -> np.ndarray:
        check_is_fitted(self, "weights_")
        X = validate_data(self, X, dtype=np.float32, order="C", reset=False)
        with _loop_lock:
            loop = self._loop()
            loop.set_weights(self.weights_)
            return function(loop, loop.widened(X))

    def _train(
        self, loop: "PaddedLoop", run_epoch: Callable[[], float], watch: Callable[[], float] | None
    ) -> None:
        """Run the epochs. With validation rows, stop when their loss goes stale and keep the best epoch."""
        best_loss, stale = math.inf, 0
        for _ in range(self.epochs):
            self.history_["loss"].append(run_epoch())
            if not math.isfinite(self.history_["loss"][-1]):
                raise ValueError("Training diverged: the loss is not finite. Scale the features.")
            if watch is None:
                continue
            loss = watch()
            self.history_.setdefault("val_loss", []).append(loss)
            if loss < best_loss:
                best_loss, stale, self.weights_ = loss, 0, loop.get_weights()
                continue
            stale += 1
            if stale == self.patience:
                break
            if self.halving_patience and stale % self.halving_patience == 0:
                loop.optimizer.learning_rate = loop.optimizer.learning_rate / 2
        if best_loss == math.inf:
            self.weights_ = loop.get_weights()

    def _new_model(self, columns: int) -> Any:
        # Keras draws each layer's seed from Python's generator. The caller holds the lock.
        state, ends = random.getstate(), list[tuple]()
        try:
            while True:
                random.seed(self._seed)
                model = self._build(columns, len(self.classes_), self._momentum)
                # Dask's threads draw on it too. Two builds that end in one state were not disturbed.
                if "distributed" not in sys.modules or random.getstate() in ends:
                    return model
                ends.append(random.getstate())
        finally:
            random.setstate(state)

    def _loop(self) -> "PaddedLoop":
        from ids_lib.networks.padding import PaddedLoop

        settings = {name: value for name, value in self.get_params().items() if name not in _OUTSIDE_THE_STEP}
        size = self._columns, len(self.classes_)
        shape = type(self), repr(settings), size, self._momentum, self._own_loop
        if shape not in _loops:
            _loops[shape] = PaddedLoop(
                self._new_model(self._columns), self.batch_size, self._adam, self._shortest_batch
            )
            if len(_loops) > _LOOPS_KEPT:
                _loops.popitem(last=False)
        _loops.move_to_end(shape)
        return _loops[shape]


def _is_unedited(network: type) -> bool:
    """Whether the class surely builds what it built before. A reader's can change under the same name."""
    modules = network.__module__, network._build.__module__  # type: ignore[attr-defined]
    return all(name.startswith("ids_lib.") for name in modules) and library_code(modules) is not None


def _stratified_share(codes: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """A mask over `share` of each class, rounded down so that a rare class keeps its rows."""
    mask = np.zeros(len(codes), dtype=bool)
    for code in np.unique(codes):
        rows = np.flatnonzero(codes == code)
        mask[rng.choice(rows, int(share * len(rows)), replace=False)] = True
    return mask


def _momentum_for(steps_before_use: int) -> float:
    """Keras's 0.99, or less where the moving averages would still remember their start when first used."""
    return 0.99 if steps_before_use >= 500 else 0.9 if steps_before_use >= 50 else 0.5
