import pytest

from ids_lib.wording import duration


@pytest.mark.parametrize(
    ("seconds", "text"), [(0, "under 1 s"), (1.2, "1 s"), (119, "119 s"), (120, "2 min"), (4520, "75 min")]
)
def test_duration(seconds, text):
    assert duration(seconds) == text
