// What the pages that take a file share: dropping it anywhere, and refusing it before it is sent.

export function upload(fileInput, file) {
  const transfer = new DataTransfer();
  transfer.items.add(file);
  fileInput.files = transfer.files;
  fileInput.dispatchEvent(new Event("change", { bubbles: true }));
}

/** A file dropped on `page` goes to its input, unless it is past the `data-limit` around that. */
export function takeFiles(page, fileInput, onTooLarge) {
  const limit = Number(fileInput.closest("[data-limit]").dataset.limit);

  function refuseIfTooLarge(event, files) {
    if (!files?.length || files[0].size <= limit) return;
    event.preventDefault();
    event.stopPropagation();
    fileInput.value = "";
    onTooLarge();
  }

  page.addEventListener("change", (event) => refuseIfTooLarge(event, event.target.files), true);
  page.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
  page.addEventListener("drop", (event) => refuseIfTooLarge(event, event.dataTransfer.files), true);
  page.addEventListener("drop", (event) => {
    if (event.defaultPrevented || !event.dataTransfer.files.length) return;
    event.preventDefault();
    upload(fileInput, event.dataTransfer.files[0]);
  });
}
