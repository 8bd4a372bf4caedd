"""Our TabNet's accuracy against that of `pytorch-tabnet`, at study 2's settings but for the epochs."""

import numpy as np

from benchmarks.epochs import pytorch_tabnet
from benchmarks.timing import Row, in_own_process, row, standardised_rows
from ids_lib import TabNetClassifier

SEEDS = 0, 1, 2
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
    ours, theirs = np.mean([(our_accuracy(s), in_own_process(their_accuracy, s)) for s in SEEDS], axis=0)
    return [
        row("TabNet's accuracy, standardised, mean of three seeds", "`pytorch-tabnet`", ours, theirs, "%")
    ]
