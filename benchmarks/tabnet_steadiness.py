"""TabNet on unscaled RT-IoT2022: ours from seed to seed, and `pytorch-tabnet` from epoch to epoch."""

import numpy as np

from benchmarks.epochs import pytorch_tabnet
from benchmarks.timing import Row, in_own_process, row, study_2_rows
from ids_lib import TabNetClassifier, fit_all, load_flows, split_flows
from ids_lib.studies.selection import pipeline

SEEDS = range(5)


def their_accuracies(seed: int) -> np.ndarray:
    X, y, X_test, y_test = study_2_rows(seed)
    tabnet, test = pytorch_tabnet(seed), (X_test[::6].copy(), y_test[::6].copy())
    scoring = {"eval_set": [test], "eval_name": ["test"], "eval_metric": ["accuracy"]}
    tabnet.fit(X, y, **scoring, max_epochs=40, patience=0, compute_importance=False)
    return 100 * np.array(tabnet.history["test_accuracy"][20:])


def measure() -> list[Row]:
    flows, accuracies = load_flows("rt-iot2022"), []
    splits = [split_flows(flows, seed) for seed in SEEDS]
    for fit in fit_all({"TabNet": pipeline(TabNetClassifier())}, splits)["TabNet"]:
        X, tabnet = fit.model[:-1].transform(fit.split.X_test), fit.model[-1]
        both = tabnet, tabnet.as_last_epoch_left_it()
        accuracies.append([100 * each.score(X, fit.split.y_test) for each in both])
    ends = {"best": np.max(accuracies, axis=0), "worst": np.min(accuracies, axis=0)}
    peer = "the last epoch's statistics"
    rows = [row(f"TabNet's accuracy, unscaled, {end} of five seeds", peer, *ends[end], "%") for end in ends]
    theirs = np.array([in_own_process(their_accuracies, seed) for seed in SEEDS])
    print("Each seed's worst epoch:", theirs.min(axis=1).round(1))
    work = "`pytorch-tabnet`, unscaled, worst of epochs 21 to 40"
    return [*rows, row(work, "the best of them", theirs.min(), theirs.max(), "%")]
