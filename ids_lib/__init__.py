"""The helper library of the book "IoT Intrusion Detection, Replicated".

Names load on first use, so that the command line starts at once.
"""

import time
from importlib import import_module
from typing import Any

IMPORTED_AT = time.time()  # a module edited after this may not be the one that is running

_MODULE_OF = {
    "InputError": "errors",
    "Flows": "data.flows",
    "read_flows": "data.reader.reading",
    "load_flows": "data.loading",
    "simulate_flows": "data.simulator",
    "Split": "experiments.splits",
    "split_flows": "experiments.splits",
    "twin_ids": "experiments.splits",
    "FlowEncoder": "models.encoder",
    "CFSSelector": "models.selectors.cfs",
    "GainRatioSelector": "models.selectors.ranking",
    "InfoGainSelector": "models.selectors.ranking",
    "PearsonSelector": "models.selectors.ranking",
    "SymmetricalUncertaintySelector": "models.selectors.ranking",
    "ANNClassifier": "networks.dense",
    "DNNClassifier": "networks.dense",
    "TabNetClassifier": "networks.tabnet",
    "CNNClassifier": "networks.cnn",
    "RegNetFBNetClassifier": "networks.hybrid",
    "CSMCR": "models.csmcr",
    "XGBoostClassifier": "models.boosting",
    "TwoStageClassifier": "models.two_stage",
    "fit_all": "experiments.fitting",
    "export_onnx": "models.onnx_export",
    "check_answer": "build.answers",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'ids_lib' has no attribute {name!r}")
    return getattr(import_module(f"ids_lib.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
