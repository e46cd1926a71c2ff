"""A class on one server process: 100 visitors join at once and click, then 1,000 come and go.

Each visitor replays what Chromium sent and fetched for one real visit. All traffic is on loopback.
"""

import asyncio
import json
import random
import re
import time
from dataclasses import dataclass, field

import aiohttp
import numpy as np
import psutil

import measures as ms
from benchmarks.timing import duration, print_table
from tests.browser.harness import DESKTOP, chromium, serve

VISITORS, SECONDS, MEAN_PAUSE, VISITS = 100, 40, 5, 1000
RADIOS = {
    "example": list("1234"),
    "derivative": list("012"),
    "loss": [loss.value for loss in ms.Loss],
    "aggregation": [a.value for a in ms.Aggregation if a.axis == "y" and a != "point"],
}


@dataclass
class Recording:
    files: list[str] = field(default_factory=list)
    opening: list[str] = field(default_factory=list)
    to_the_map: list[str] = field(default_factory=list)


def record() -> Recording:
    recording, sent = Recording(), []
    with serve() as address, chromium() as browser:
        page = browser.new_page(viewport=DESKTOP)
        page.on(
            "request", lambda request: recording.files.append(request.url.removeprefix(address))
        )
        page.on("websocket", lambda socket: socket.on("framesent", lambda text: sent.append(text)))
        page.goto(address)
        page.wait_for_selector(".board img.drawn")
        recording.opening = list(sent)
        page.click(".masthead [data-page=map]")
        page.wait_for_selector(".map")
        recording.to_the_map = sent[len(recording.opening) :]
    recording.files = [name for name in recording.files if not name.startswith("backdrops/")]
    return recording


class Visitor:
    def __init__(self, client: aiohttp.ClientSession, recording: Recording) -> None:
        self.client, self.recording = client, recording
        self.inputs = json.loads(recording.opening[0])["data"]
        self.answers: asyncio.Queue[dict] = asyncio.Queue()
        self.pictures: dict[str, asyncio.Task] = {}

    async def fetch(self, name: str) -> bytes:
        async with self.client.get(f"/{name}", raise_for_status=True) as response:
            return await response.read()

    async def listen(self) -> None:
        """Reads all the time, as a browser does, which also answers the server's pings."""
        async for message in self.socket:
            self.answers.put_nowait(message.json())

    async def send(self, messages: list[str], awaited: str) -> None:
        """Returns when the named output has its new ranks. Its pictures load meanwhile."""
        while not self.answers.empty():
            self.answers.get_nowait()
        for message in messages:
            await self.socket.send_str(message)
        while True:
            answer = await asyncio.wait_for(self.answers.get(), timeout=30)
            assert not answer.get("errors"), answer
            if "config" in answer:
                self.session = answer["config"]["sessionId"]
            for name, value in answer.get("values", {}).items():
                if name.startswith(awaited) and "data-rank" in str(value):
                    for picture in set(re.findall(r"backdrops/\w+\.svg", str(value))):
                        if picture not in self.pictures:
                            self.pictures[picture] = asyncio.create_task(self.fetch(picture))
                    return

    async def join(self, files: bool = True) -> None:
        for name in self.recording.files if files else [""]:
            await self.fetch(name)
        self.socket = await self.client.ws_connect("/websocket/", compress=15)
        self.listening = asyncio.create_task(self.listen())
        await self.send(self.recording.opening, "explore-stage")

    async def click(self) -> float:
        radio = random.choice(list(RADIOS))
        name, start = f"explore-{radio}", time.perf_counter()
        self.inputs[name] = random.choice([v for v in RADIOS[radio] if v != self.inputs[name]])
        update = {"method": "update", "data": {name: self.inputs[name]}}
        await self.send([json.dumps(update)], "explore-stage")
        return time.perf_counter() - start

    async def leave(self) -> None:
        await asyncio.gather(*self.pictures.values())
        await self.socket.close()


def memory() -> float:
    """The megabytes of the server and its workers, shared pages counted once."""
    return sum(p.memory_full_info().pss for p in psutil.Process().children(recursive=True)) / 1e6


async def lecture(client: aiohttp.ClientSession, recording: Recording) -> list[list[str]]:
    visitors, start = [Visitor(client, recording) for _ in range(VISITORS)], time.perf_counter()
    await asyncio.gather(*(visitor.join() for visitor in visitors))
    joined, end = time.perf_counter() - start, time.perf_counter() + SECONDS
    clicks, heavy = [], []

    async def keep_clicking(visitor: Visitor) -> None:
        while (pause := random.expovariate(1 / MEAN_PAUSE)) < end - time.perf_counter():
            await asyncio.sleep(pause)
            clicks.append((time.perf_counter(), await visitor.click()))

    async def download_and_map() -> None:
        await asyncio.sleep(SECONDS / 2)
        while time.perf_counter() < end:
            visitor = Visitor(client, recording)
            await visitor.join(files=False)
            await visitor.click()
            heavy.append(
                len(await visitor.fetch(f"session/{visitor.session}/download/explore-png"))
            )
            await visitor.send(recording.to_the_map, "map-")
            await visitor.leave()

    await asyncio.gather(download_and_map(), *map(keep_clicking, visitors))
    in_use = memory()
    await asyncio.gather(*(visitor.leave() for visitor in visitors))
    began, taken = np.array(clicks).T
    meanwhile = taken[began > end - SECONDS / 2]
    return [
        [f"All {VISITORS} have joined a new server", duration(joined), "10 s"],
        [f"Click, median of {len(taken)}, all answered", duration(np.median(taken)), ""],
        ["Click, 95th percentile", duration(np.percentile(taken, 95)), "250 ms"],
        [
            f"The same while one visitor takes {len(heavy)} figures and maps",
            duration(np.percentile(meanwhile, 95)),
            "250 ms",
        ],
        ["Memory with everyone there", f"{in_use:.0f} MB", "500 MB"],
    ]


async def comings_and_goings(client: aiohttp.ClientSession, recording: Recording) -> list[str]:
    async def visit() -> None:
        visitor = Visitor(client, recording)
        await visitor.join(files=False)
        await visitor.click()
        await visitor.click()
        await visitor.leave()

    levels = []
    for _ in range(4):
        for _ in range(VISITS // 4 // 10):
            await asyncio.gather(*(visit() for _ in range(10)))
        levels.append(f"{memory():.0f}")
    return [
        f"Memory after each quarter of {VISITS:,} more visits",
        ", ".join(levels) + " MB",
        "level",
    ]


async def measure(address: str, recording: Recording) -> list[list[str]]:
    async with aiohttp.ClientSession(address, connector=aiohttp.TCPConnector(limit=0)) as client:
        return [*await lecture(client, recording), await comings_and_goings(client, recording)]


if __name__ == "__main__":
    real_visit = record()
    with serve() as server:
        rows = asyncio.run(asyncio.wait_for(measure(server, real_visit), timeout=480))
    print_table(["One server process", "Measured", "Target"], rows)
