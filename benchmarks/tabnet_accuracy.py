"""Our TabNet's accuracy against that of `pytorch-tabnet`, at study 2's settings but for the epochs."""

import numpy as np

from benchmarks.epochs import pytorch_tabnet
from benchmarks.timing import Row, in_own_process, row, standardised_rows
from ids_lib import TabNetClassifier

SEEDS = range(10)  # some end in a spike of the loss, so a few could favour either side
EPOCHS = 20


def our_accuracy(seed: int) -> float:
    X, y, X_test, y_test = standardised_rows(seed)
    return 100 * TabNetClassifier(epochs=EPOCHS, random_state=seed).fit(X, y).score(X_test, y_test)


def their_accuracy(seed: int) -> float:
    X, y, X_test, y_test = standardised_rows(seed)
    tabnet = pytorch_tabnet(seed)
    tabnet.fit(X, y, max_epochs=EPOCHS, patience=0, compute_importance=False)
    return 100 * float(np.mean(tabnet.predict(X_test) == y_test))


def measure() -> list[Row]:
    pairs = [(our_accuracy(seed), in_own_process(their_accuracy, seed)) for seed in SEEDS]
    found = {"mean": np.mean(pairs, axis=0), "worst": np.min(pairs, axis=0)}
    return [
        row(f"TabNet's accuracy, standardised, {name} of ten seeds", "`pytorch-tabnet`", *pair, "%")
        for name, pair in found.items()
    ]
