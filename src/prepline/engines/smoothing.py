"""Fits one series by exponential smoothing, and predicts it. Only `forecast` imports this."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.tsa.exponential_smoothing.ets import ETSModel

# With fewer points than a model has parameters, a straight line is all that can be said.
FEWEST_FOR_A_MODEL = 6


def predict(
    history: Sequence[float | None],
    horizon: int,
    model: str,
    seasons: Sequence[int],
    level: float | None,
) -> list[list[float | None]]:
    """The next values, and with a `level` their low and high bounds. Null where nothing fits."""
    series = pd.Series(history, dtype=float).interpolate(limit_direction="both")
    possible = sorted({season for season in seasons if len(series) >= 2 * season})
    columns = [np.full(horizon, np.nan)] * 3
    if possible and np.isfinite(series).all():
        with warnings.catch_warnings(action="ignore"):
            columns = _fitted(series, horizon, model, possible, level)
    wanted = columns if level else columns[:1]
    return [[float(value) if np.isfinite(value) else None for value in part] for part in wanted]


def _fitted(
    series: Any, horizon: int, model: str, seasons: list[int], level: float | None
) -> list[Any]:
    line = np.polynomial.Polynomial.fit(series.index, series, 1)
    is_straight = np.allclose(line(series.index), series, rtol=1e-9)
    if is_straight or (len(series) < FEWEST_FOR_A_MODEL and seasons[0] == 1):
        ahead = line(np.arange(len(series), len(series) + horizon))
        bound = ahead if is_straight and len(series) > 2 else np.full(horizon, np.nan)
        return [ahead, bound, bound]
    ways = {"additive": ["add"], "multiplicative": ["mul"]}.get(model, ["add", "mul"])
    scale = series.abs().mean()  # the optimiser stops early on large values
    fits = [
        _fit(series / scale, way, season)
        for season in seasons
        for way in ways
        if way == "add" or ((series > 0).all() and (season > 1 or len(ways) == 1))
    ]
    best = min(fits, key=lambda fit: np.nan_to_num(fit.bic, nan=np.inf))
    end = len(series) + horizon - 1
    prediction = best.get_prediction(len(series), end, rng=np.random.default_rng(0))
    bounds = np.asarray(prediction.pred_int(alpha=1 - (level or 0.95))).T
    return [part * scale for part in (np.asarray(prediction.predicted_mean), *bounds)]


def _fit(series: Any, way: str, season: int) -> Any:
    seasonal = {"seasonal": way, "seasonal_periods": season} if season > 1 else {}
    return ETSModel(series, error=way, trend="add", **seasonal).fit(disp=False)
