// Explore: shows the server's message for each click, and keeps the controls consistent.

import { showEditor } from "./editor.js";
import { patchHtml } from "./patch.js";

const page = document.querySelector(".explore");
const find = (selector) => page.querySelector(selector);
const send = (name, value) => Shiny.setInputValue(`explore-${name}`, value, { priority: "event" });
const epsilon = find("#explore-epsilon");
const defaultEpsilon = find("#explore-default_epsilon");

function showFault(fault) {
  for (const group of page.querySelectorAll("[data-field]")) {
    const faulty = group.dataset.field === fault?.field;
    group.querySelector(".field-message").textContent = faulty ? fault.text : "";
    for (const field of group.querySelectorAll(".form-control")) field.ariaInvalid = String(faulty);
  }
}

function showPins({ pins, pinned, full, measure, fault }) {
  const pin = find("#pin");
  pin.firstChild.textContent = pinned ? "Unpin" : "Pin";
  Object.assign(pin.dataset, { send: pinned ? "unpin" : "pin", with: measure });
  pin.disabled = Boolean(fault) || (full && !pinned);
  pin.title = full && !pinned ? "No room for another pin. Unpin one under Side by side." : "";
  find('[name="explore-view"][value="compare"] + span').dataset.count = pins || "";
}

function announceWinners() {
  const best = [...page.querySelectorAll(".rank.best")].map((rank) => rank.closest("[data-estimate]"));
  const names = best.map((card) => card.dataset.estimate).join(", ");
  find(".announcement").textContent = names && `Best: ${names}`;
}

class StageBinding extends Shiny.OutputBinding {
  find(scope) {
    return $(scope).find(".stage");
  }

  renderValue(stage, message) {
    stage.dataset.view = message.view;
    stage.dataset.shows = message.fault ? "" : message.measure;
    page.classList.toggle("has-own", message.hasOwn);
    page.classList.toggle("is-own", message.isOwn);
    patchHtml(find(".heading"), message.heading);
    patchHtml(find(".board"), message.html);
    showEditor(message.editor, message.stroke);
    showFault(message.fault);
    showPins(message);
    announceWinners();
    find("#open-share").disabled = Boolean(message.fault);
    find('[data-field="distribution"]').hidden = !message.needsDistribution;
    find('[name="explore-distribution"][value="own"] + span').textContent = message.given;
    if (defaultEpsilon.checked && message.epsilon !== undefined) epsilon.value = message.epsilon;
  }

  // Shiny clears an output with an empty error; the last picture is better than none.
  renderError(stage, error) {
    if (error.message) find(".board").textContent = error.message;
  }
}
Shiny.outputBindings.register(new StageBinding(), "measures.stage");

page.addEventListener("click", async ({ target }) => {
  const { send: name, with: value, copy } = target.closest("button")?.dataset ?? {};
  if (name) send(name, value ?? true);
  if (copy) await copyText(find(copy), target);
});

async function copyText(source, button) {
  const label = (button.dataset.label ??= button.textContent);
  try {
    await navigator.clipboard.writeText(source.value ?? source.textContent);
    button.textContent = "Copied";
  } catch {
    // Browsers offer no clipboard to a page served over plain HTTP.
    source.select ? source.select() : getSelection().selectAllChildren(source);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = label), 1500);
}

find("#open-share").addEventListener("click", () => {
  find("dialog.share input").value = location.href;
  find("dialog.share").showModal();
  Shiny.bindAll(find("dialog.share"));
});

// Each axis has its own aggregations: a change of axis returns to the one last chosen there.
const lastChosen = {};
const aggregations = find("#explore-aggregation");
find("#explore-axis").addEventListener("change", ({ target }) => {
  const axisOf = (radio) => radio.parentNode.querySelector("[data-axis]").dataset.axis;
  const leaving = aggregations.querySelector(":checked");
  lastChosen[axisOf(leaving)] = leaving;
  const radios = [...aggregations.querySelectorAll("input")];
  const chosen = lastChosen[target.value] ?? radios.find((radio) => axisOf(radio) === target.value);
  $(chosen).prop("checked", true).trigger("change");
});

// Typing an ε leaves the default; Shiny hears of both together, once the typing pauses.
epsilon.addEventListener("input", () => (defaultEpsilon.checked = false));
$(epsilon).on("shiny:inputchanged", () => $(defaultEpsilon).trigger("change"));
defaultEpsilon.addEventListener("change", () => $(epsilon).trigger("change"));
