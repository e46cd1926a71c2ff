// On a phone the results lie below the form, so a run's progress is brought into view.
$(document).on("shiny:value", "#studies-status", () =>
  setTimeout(() => document.querySelector("#page-studies .running")?.scrollIntoView({ block: "nearest" })),
);
