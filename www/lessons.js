// The Lessons page: its buttons, its keys, and where the focus goes when it is redrawn.

const view = document.getElementById("lessons-view");
let pressed;

function tell(input, what = "") {
  Shiny.setInputValue(`lessons-${input}`, what, { priority: "event" });
}

view.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-tell]");
  const card = target.closest(".cards [data-estimate]");
  if (button) tell(button.dataset.tell, button.dataset.what);
  else if (card) tell("pick", card.dataset.estimate);
  else return;
  pressed = button?.closest(".steps") ? `.steps [data-what="${button.dataset.what}"]` : "";
});

function buttonFor(key) {
  const step = (what) => `.steps [data-what=${what}]`;
  if (/^[a-z]$/i.test(key)) return view.querySelector(`.picks [data-what="${key}" i]`);
  // A presenter's remote sends the page keys, and walks through answers as well as questions.
  const selector = {
    ArrowLeft: step("previous"),
    ArrowRight: step("next"),
    PageUp: step("previous"),
    PageDown: ".actions > :first-child",
  }[key];
  return selector && view.querySelector(selector);
}

document.addEventListener("keydown", (event) => {
  const modified = event.altKey || event.ctrlKey || event.metaKey;
  if (modified || document.body.dataset.page !== "lessons") return;
  const button = buttonFor(event.key);
  if (!button) return;
  event.preventDefault();
  button.click();
});

new MutationObserver(() => {
  if (pressed === undefined) return;
  const same = pressed && view.querySelector(`${pressed}:enabled`);
  (same || view.querySelector(".verdict") || view.querySelector("h1"))?.focus();
}).observe(view, { childList: true });
