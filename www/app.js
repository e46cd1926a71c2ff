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

document.addEventListener("click", async (event) => {
  const page = event.target.closest("button[data-page]")?.dataset.page;
  if (!page) return;
  showPage(page);
  await Shiny.initializedPromise;
  Shiny.setInputValue("page", page, { priority: "event" });
  // Binding reports the outputs now in view at once; Shiny's own watch waits 100 ms.
  Shiny.bindAll(document.getElementById(`page-${page}`));
});

Shiny.addCustomMessageHandler("page", ({ page }) => showPage(page));

// Safari throws after 100 address changes in quick succession, which dragging a point can reach.
let retry;

function writeAddress(fragment) {
  clearTimeout(retry);
  try {
    history.replaceState(null, "", `${location.pathname}${location.search}#${fragment}`);
  } catch {
    retry = setTimeout(writeAddress, 1000, fragment);
  }
}

Shiny.addCustomMessageHandler("link", ({ fragment }) => {
  writeAddress(fragment);
  document.body.dataset.ready = "";
});

// A link pasted over this one changes only the fragment, which loads nothing by itself.
window.addEventListener("hashchange", () => location.reload());

const disconnected = document.getElementById("disconnected");
disconnected.querySelector("button").addEventListener("click", () => location.reload());
$(document).on("shiny:disconnected", () => (disconnected.hidden = false));

showPage(new URLSearchParams(location.hash.slice(1)).get("page"));

// A panel's stand-in curves give way once its backdrop has loaded.
function markDrawn({ target }) {
  if (target.matches?.(".canvas img") && target.complete) target.classList.add("drawn");
}
document.addEventListener("load", markDrawn, true);
