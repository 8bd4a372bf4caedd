import matplotlib.pyplot as plt
import pytest

from ids_lib.page import show


@pytest.fixture
def shown(monkeypatch):
    """Each output's HTML and its metadata."""
    outputs = []
    plt.switch_backend("agg")
    monkeypatch.setenv("IDS_JOBS", "1")
    monkeypatch.setattr(
        show,
        "display",
        lambda data, raw, metadata, **_: outputs.append((data["text/html"], metadata.get("ids", {}))),
    )
    return outputs
