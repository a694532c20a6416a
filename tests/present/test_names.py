"""Long names are cut, and stay distinct."""

from hypothesis import given
from hypothesis import strategies as st

from cutline.core.messages.names import apart, columns

PIECES = st.sampled_from(
    ["fraud_probability_model_", "2026_", "a", "b", "사기 탐지 모델 ", "x" * 40]
)


@given(st.lists(st.lists(PIECES, max_size=6).map("".join), max_size=20), st.integers(16, 60))
def test_names_fit_and_stay_distinct_and_short_ones_are_untouched(names, width):
    short = apart(names, width)
    assert len(set(short.values())) == len(set(names))
    for name, text in short.items():
        assert columns(text) <= width
        assert text == name or columns(name) > width


def test_what_tells_names_apart_is_kept():
    stem = "이상 거래 탐지를 위한 사기 확률 예측 모델 2026년 3분기 "
    short = apart([stem + "챔피언", stem + "도전자"], 28)
    assert [text.rpartition("…")[2] for text in short.values()] == ["챔피언", "도전자"]
    first, second = apart(
        [f"{'m' * 40}_{part}_{'z' * 40}" for part in ("gbm", "logit")], 28
    ).values()
    assert ("gbm" in first, "logit" in second) == (True, True)
