"""Turns the execution benchmark's samples into figures, and holds each to its target."""

import operator
from dataclasses import dataclass

import numpy as np

Samples = dict[str, list[float]]
"""For each series, a value from each round. Times are in nanoseconds."""

RELATIONS = {"<": operator.lt, "<=": operator.le, ">=": operator.ge}


@dataclass(frozen=True)
class Row:
    title: str
    value: float
    unit: str
    target: tuple[str, float] | None
    """A key of RELATIONS and a limit, or None for a figure that is only shown."""
    detail: str
    is_partial: bool = False
    """Whether some of what the target covers went unmeasured."""

    @property
    def verdict(self) -> str:
        if self.target is None:
            return ""
        relation, limit = self.target
        verdict = "met" if RELATIONS[relation](self.value, limit) else "MISSED"
        return f"{verdict} so far" if self.is_partial else verdict


def median(samples: Samples, series: str, unit: float = 1) -> float:
    return float(np.median(samples[series])) / unit


def paired_ratio(samples: Samples, series: str, baseline: str) -> float:
    return float(np.median(np.divide(samples[series], samples[baseline])))


def judge_rebound(samples: Samples) -> list[Row]:
    excess = float(np.median(np.subtract(samples["trivial"], samples["kernel"])))
    times = f"run {median(samples, 'trivial'):.1f} ns, kernel {median(samples, 'kernel'):.1f} ns"
    on_cpu = median(samples, "cpu", 1e3)
    return [
        Row("rebound run, beyond its kernel", excess / 1e3, "µs", ("<", 0.3), times),
        Row("  on cpu, with its kernel", on_cpu, "µs", None, "a clamp of four floats"),
    ]


def judge_round_trip(samples: Samples) -> list[Row]:
    def row(title: str, series: str, target: tuple[str, float] | None) -> Row:
        queue, bare = median(samples, series, 1e3), median(samples, "eventfd", 1e3)
        times = f"{queue:.1f} µs against {bare:.1f} µs, each there and back"
        return Row(title, paired_ratio(samples, series, "eventfd"), "x", target, times)

    return [
        row("queue round trip / eventfd hand-off", "fence", ("<=", 2)),
        row("  by poll on the fence's descriptor", "descriptor", None),
    ]


def judge_streams(samples: Samples) -> list[Row]:
    share = 100 * paired_ratio(samples, "streams", "processes")
    rates = f"{median(samples, 'streams'):.0f} against {median(samples, 'processes'):.0f} a second"
    return [Row("two streams / two processes", share, "%", (">=", 95), rates)]


def judge_overload(samples: Samples) -> list[Row]:
    share = 100 * paired_ratio(samples, "served", "peak")
    rates = ", ".join(f"{key} {median(samples, key):.0f}" for key in ("offered", "served", "peak"))
    totals = [sum(values) for series, values in samples.items() if series.startswith("stream_")]
    evenness = 100 * min(totals) / max(*totals, 1)
    counts = ", ".join(f"{total:.0f}" for total in totals)
    return [
        Row("four streams, overloaded / peak", share, "%", (">=", 90), f"{rates} a second"),
        Row("  least share / greatest", evenness, "%", (">=", 95), f"{counts} results"),
    ]


def judge_cancel(samples: Samples) -> list[Row]:
    middle, high, worst = np.percentile(samples["latency"], [50, 99, 100]) / 1e6
    stopped = f"{sum(samples['stopped']):.0f} of {len(samples['stopped'])} stopped short"
    whole = f"a whole run takes {median(samples, 'whole', 1e6):.1f} ms"
    return [
        Row("cancel takes effect, median", middle, "ms", ("<=", 1), f"{stopped}; {whole}"),
        Row("  worst", worst, "ms", ("<=", 1), f"99th percentile {high:.3f} ms"),
    ]


def judge_idle(samples: Samples) -> list[Row]:
    wake_ups = f"{sum(samples['wake_ups']):.0f} wake-ups in {sum(samples['watched']) / 1e9:.1f} s"
    used = sum(samples["used"]) / 1e3
    return [Row("CPU time of an idle pool and queue", used, "µs", ("<=", 0), wake_ups)]


def judge_memory(samples: Samples) -> list[Row]:
    ours, theirs = (np.divide(samples[series], 2**20) for series in ("contexts", "interpreters"))
    sizes = (
        f"{ours[-1]:.1f} against {theirs[-1]:.1f} MiB; "
        f"the first takes {ours[0]:.1f} against {theirs[0]:.1f}"
    )
    title = "eight contexts / LiteRT interpreters"
    return [Row(title, ours[-1] / theirs[-1], "x", ("<", 1), sizes)]


def judge_start(samples: Samples) -> list[Row]:
    def row(title: str, way: str) -> Row:
        ran, cold_ran, prepared, cold_prepared = (
            median(samples, f"{start}_{stage}", 1e6)
            for stage in ("ran", "prepared")
            for start in (way, "cold")
        )
        times = (
            f"first result at {ran:.1f} against {cold_ran:.1f} ms; "
            f"prepared at {prepared:.1f} against {cold_prepared:.1f}"
        )
        return Row(title, paired_ratio(samples, f"{way}_ran", "cold_ran"), "x", ("<", 1), times)

    return [row("cached start / cold start", "cached"), row("  with a token", "token")]


def judge_denormals(samples: Samples) -> list[Row]:
    def row(title: str, way: str) -> Row:
        flushed, kept = (
            paired_ratio(samples, f"{way}_{values}", f"{way}_normal")
            for values in ("flushed", "denormal")
        )
        return Row(title, flushed, "x", ("<=", 1.1), f"{kept:.2f} x without flushing")

    return [
        row("flushed denormals / normal inputs", "alone"),
        row("  on a pool of two", "pool"),
        row("  on a queue", "queue"),
    ]
