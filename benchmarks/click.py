"""From a click on a radio button to updated cards and pictures, in Chromium.

The server is new, and every click leads to settings that it has not seen. The clock runs in the
page, and stops when the frame that holds the new cards and plotnine's panels has been painted.
"""

import random
import time

import numpy as np

from tests.browser.harness import DESKTOP, chromium, serve

CLICKS = 200
SECONDS = 40
PAUSE_MS = 100

SETTINGS = """() => {
  const radios = [...document.querySelectorAll('.controls [type=radio]')]
    .filter((radio) => radio.checkVisibility());
  return radios.map((radio) => [radio.name, radio.value, radio.checked]);
}"""
PICTURES = """async () => {
  await Promise.all([...document.querySelectorAll('.board img')].map((image) =>
    image.complete || new Promise((done) => image.addEventListener('load', done))));
}"""
CLICK = f"""async ([name, value]) => {{
  const replaced = new Promise((done) => new MutationObserver(done)
    .observe(document.querySelector('.board'), {{childList: true}}));
  const start = performance.now();
  document.querySelector(`[name="${{name}}"][value="${{value}}"]`).click();
  await replaced;
  await ({PICTURES})();
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  if (document.querySelectorAll('.board .estimate img').length !== 5) throw Error('No cards');
  return performance.now() - start;
}}"""


def main():
    chance = random.Random()
    with chromium() as browser:
        page = browser.new_page(viewport=DESKTOP)
        launched = time.perf_counter()
        with serve() as address:
            page.goto(address)
            page.wait_for_selector(".board [data-rank]")
            first_ranks = time.perf_counter() - launched
            page.evaluate(PICTURES)
            first_pictures = time.perf_counter() - launched
            seen, times = {page.evaluate("location.hash")}, []
            deadline = time.perf_counter() + SECONDS
            while len(times) < CLICKS and time.perf_counter() < deadline:
                page.wait_for_timeout(PAUSE_MS)
                options = [radio[:2] for radio in page.evaluate(SETTINGS) if not radio[2]]
                elapsed = page.evaluate(CLICK, chance.choice(options))
                if (state := page.evaluate("location.hash")) not in seen:
                    seen.add(state)
                    times.append(elapsed)

    print("| Explore in Chromium | Measured | Target | The paper's R app |\n|---|---|---|---|")
    print(f"| Click, median of {len(times)} | {np.median(times):.0f} ms | 75 ms | 746 ms |")
    print(f"| Click, 95th percentile | {np.percentile(times, 95):.0f} ms | 150 ms | 1,569 ms |")
    print(f"| First click | {times[0]:.0f} ms | | |")
    print(f"| Server start to first ranks and curves | {first_ranks:.2f} s | 3.2 s | 3.2 s |")
    print(f"| Server start to plotnine's first panels | {first_pictures:.2f} s | | |")


if __name__ == "__main__":
    main()
