"""How long the measure map takes: in Chromium, from the click to the painted map, and in Python."""

import numpy as np
from scipy import stats
from scipy.interpolate import CubicSpline

import measures as ms
from benchmarks.timing import duration, print_table, seconds
from measures.measure_map import map_measures, map_ranks
from tests.browser.harness import DESKTOP, chromium, serve

TARGET_SECONDS = 1
# Does something, then waits until a new map is on the page and a frame with it has been painted.
TIME_MAP = """async ([selector, option]) => {
  const old = document.querySelector(".map"), element = document.querySelector(selector);
  const frame = () => new Promise(requestAnimationFrame), start = performance.now();
  if (option) $(element).val(option).trigger("change"); else element.click();
  while (document.querySelector(".map") === old && performance.now() - start < 20000) await frame();
  await frame();
  await frame();
  return (performance.now() - start) / 1000;
}"""
MAP_TAB = ".masthead [data-page=map]"


def in_browser() -> dict[str, float]:
    with serve() as address, chromium() as browser:

        def visit():
            page = browser.new_page(viewport=DESKTOP)
            page.goto(address)
            page.wait_for_selector(".estimate[data-rank]")
            return page

        page = visit()
        times = {"First map on a new server": page.evaluate(TIME_MAP, [MAP_TAB, None])}
        times["Another example, slowest of three"] = max(
            page.evaluate(TIME_MAP, ["#map-curves", number]) for number in "234"
        )
        times["A filter, slowest of three"] = max(
            page.evaluate(TIME_MAP, ["#map-derivative", order]) for order in "012"
        )
        times["A later visitor’s first map"] = visit().evaluate(TIME_MAP, [MAP_TAB, None])
    return times


def in_python() -> dict[str, float]:
    rng = np.random.default_rng(0)
    one, x = ms.example(1), np.linspace(0, 1, 12)
    noisy = one.truth(x) + rng.normal(0, 0.05, (200, len(x)))
    estimates = {str(i): ms.Curve.from_scipy(CubicSpline(x, y)) for i, y in enumerate(noisy)}
    many = ms.CurveSet(one.truth, estimates, one.distribution)
    ranks = stats.rankdata(rng.random((5000, 228, 5)), axis=2)
    map_measures(one)
    return {
        "An example": seconds(lambda: map_measures(ms.example(4))),
        "200 estimates": seconds(lambda: map_measures(many)),
        "Pooled ranks of 5,000 curve sets": seconds(
            lambda: map_ranks(ranks, ms.catalog(), "ABCDE")
        ),
    }


def main() -> None:
    target = f"{TARGET_SECONDS} s"
    rows = [
        (
            case,
            "Chromium",
            duration(taken),
            f"{target}: {'met' if taken <= TARGET_SECONDS else 'missed'}",
        )
        for case, taken in in_browser().items()
    ]
    rows += [(case, "Library", duration(taken), "") for case, taken in in_python().items()]
    print_table(["Measure map", "Interface", "Time", "Target"], rows)


if __name__ == "__main__":
    main()
