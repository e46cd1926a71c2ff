// The shell: pages, the link in the address bar, and a lost connection.

const tabs = [...document.querySelectorAll(".masthead [data-page]")];

function showPage(key) {
  const current = tabs.find((tab) => tab.dataset.page === key) ?? tabs[0];
  for (const tab of tabs) {
    tab.ariaCurrent = tab === current ? "page" : null;
    document.getElementById(`page-${tab.dataset.page}`).hidden = tab !== current;
  }
  if (document.body.dataset.page !== current.dataset.page) window.scrollTo(0, 0);
  document.body.dataset.page = current.dataset.page;
  document.title = `${current.textContent} · Curve Measures`;
}

async function openPage(page) {
  showPage(page);
  await Shiny.initializedPromise;
  Shiny.setInputValue("page", page, { priority: "event" });
  // Binding reports the outputs now in view at once; Shiny's own watch waits 100 ms.
  Shiny.bindAll(document.getElementById(`page-${page}`));
}

document.addEventListener("click", ({ target }) => {
  const page = target.closest("button[data-page]")?.dataset.page;
  if (page) openPage(page);
});

Shiny.addCustomMessageHandler("page", ({ page }) => showPage(page));

// Each change of page is a step in the browser's history, marked as this visit's own.
const visit = performance.timeOrigin;
const inAddress = (key, fragment = location.hash.slice(1)) => new URLSearchParams(fragment).get(key);
let latest;
let retry;

function writeAddress() {
  clearTimeout(retry);
  const moved = history.state === visit && inAddress("page", latest) !== inAddress("page");
  try {
    history[moved ? "pushState" : "replaceState"](visit, "", `${location.pathname}${location.search}#${latest}`);
  } catch {
    // Safari throws after 100 address changes in quick succession, which dragging a point can reach.
    retry = setTimeout(writeAddress, 1000);
  }
}

Shiny.addCustomMessageHandler("link", ({ fragment }) => {
  latest = fragment;
  writeAddress();
  document.body.dataset.ready = "";
});

// Back and Forward turn the page and keep the rest. A pasted link loads nothing by itself.
window.addEventListener("hashchange", () => {
  if (history.state !== visit) location.reload();
  else if (inAddress("page") === inAddress("page", latest)) writeAddress();
  else openPage(inAddress("page"));
});

const disconnected = document.getElementById("disconnected");
$(document).on("shiny:disconnected", () => (disconnected.hidden = false));

// Reloading with no server in reach would trade the page for the browser's error.
async function reconnect() {
  const answer = await fetch(location.pathname, { cache: "no-store" }).catch(() => null);
  if (answer?.ok) location.reload();
  else disconnected.querySelector("span").textContent = "The server cannot be reached yet. Check your connection.";
}
disconnected.querySelector("button").addEventListener("click", reconnect);

// A phone drops the connection when it sleeps. Rejoin unasked if the address restores all on show.
function rejoin() {
  const restorable = inAddress("example") !== "own" && !["data", "studies"].includes(inAddress("page"));
  if (!disconnected.hidden && !document.hidden && restorable) reconnect();
}
window.addEventListener("online", rejoin);
document.addEventListener("visibilitychange", rejoin);

showPage(inAddress("page"));

// A panel's stand-in curves give way once its backdrop has loaded.
function markDrawn({ target }) {
  if (target.matches?.(".canvas img") && target.complete) target.classList.add("drawn");
}
document.addEventListener("load", markDrawn, true);
