// The Your data page: pasting, role menus, progress, and refusing a file before it is sent.

import { takeFiles, upload } from "./uploads.js";

const page = document.getElementById("page-data");
const fileInput = document.getElementById("data-file");
const send = (name, value) => Shiny.setInputValue(`data-${name}`, value, { priority: "event" });

function showPaste(open) {
  document.getElementById("data-paste").hidden = !open;
  document.getElementById("data-open-paste").setAttribute("aria-expanded", open);
  if (open) document.getElementById("data-pasted").focus();
}

function answer(control) {
  if ("column" in control.dataset) send("role", { column: control.dataset.column, role: control.value });
  if ("sheet" in control.dataset) send("sheet", control.value);
}

takeFiles(page, fileInput, () => send("too_large", true));
page.addEventListener("change", (event) => answer(event.target));

page.addEventListener("click", ({ target }) => {
  if (target.id === "data-open-paste") showPaste(target.ariaExpanded !== "true");
  else if (target.id === "data-read") {
    upload(fileInput, new File([document.getElementById("data-pasted").value], "Pasted table"));
    showPaste(false);
  } else if (target.id === "data-give-truth") {
    page.querySelector("#data-truth [value=formula]").click();
    setTimeout(() => document.getElementById("data-formula").focus(), 50);
  } else if (target.id === "data-take-uniform") {
    $("#data-distribution").val("uniform").trigger("change");
  } else if (target.closest("#data-example")) {
    page.querySelector(".source [readonly]").value = "";
  } else if (target.matches("button")) answer(target);
});

// The menus are drawn afresh with each result, which must not cost the keyboard its place.
$(page).on("shiny:value", "#data-columns", ({ target }) => {
  if (!target.contains(document.activeElement)) return;
  const { id } = document.activeElement;
  const observer = new MutationObserver(() => {
    document.getElementById(id)?.focus();
    if (document.activeElement.id === id) observer.disconnect();
  });
  observer.observe(target, { childList: true });
});

Shiny.addCustomMessageHandler("data-progress", ({ text, done }) => {
  const working = page.querySelector(".working");
  working.hidden = !text;
  working.querySelector("progress").value = done;
  working.querySelector("span").textContent = text;
  page.querySelector(".workbench").ariaBusy = Boolean(text);
});

Shiny.addCustomMessageHandler("data-state", ({ kind, ready, pairs, mappable }) => {
  page.dataset.kind = kind;
  page.toggleAttribute("data-has-curves", ready);
  page.toggleAttribute("data-pairs", pairs);
  document.getElementById("data-map").disabled = !mappable;
  // Shiny sends an output only once it knows that the output is on show.
  $(page).trigger("shown");
});
