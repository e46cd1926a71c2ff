// The Studies page: files from this page or from Your data, and a run's progress in view.

import { takeFiles, upload } from "./uploads.js";

const page = document.getElementById("page-studies");
const fileInput = document.getElementById("studies-file");
const tell = (name) => Shiny.setInputValue(`studies-${name}`, true, { priority: "event" });
const showTableFields = () => page.querySelector("[name=studies-source][value=table]").click();

page.addEventListener("drop", ({ dataTransfer }) => dataTransfer.files.length && showTableFields(), true);
takeFiles(page, fileInput, () => tell("too_large"));
$(fileInput).on("change", () => fileInput.files.length && tell("sending"));

let chosenInYourData;
$(document).on("change", "#data-file", ({ target }) => (chosenInYourData = target.files[0] ?? chosenInYourData));
document.addEventListener("click", ({ target }) => {
  if (!target.closest("[data-study-table]")) return;
  showTableFields();
  if (page.contains(target)) fileInput.click();
  else if (chosenInYourData) upload(fileInput, chosenInYourData);
});

// A question about the table is answered in the folded fields.
$(page).on("shiny:value", "#studies-problem", ({ value }) => {
  const folded = page.querySelector("details");
  if (value?.html.includes(folded.querySelector("summary").textContent)) folded.open = true;
});

// On a phone the results lie below the form, so a run's progress is brought into view.
$(page).on("shiny:value", "#studies-status", () =>
  setTimeout(() => page.querySelector(".running")?.scrollIntoView({ block: "nearest" })),
);
