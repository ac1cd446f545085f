// File uploads from the page's drop zone. templates/macros/dropzone.html renders it.

import { sendRequest } from "./http.js";

/** Upload each file that is chosen, or dropped anywhere on the page, then call `onUploaded(key, file)`. */
export function acceptUploads(runner, onUploaded) {
  const dropzone = document.querySelector(".dropzone");
  const fileInput = dropzone.querySelector("input");

  async function uploadFile(file) {
    if (!file) return;
    const { maxBytes, tooLargeMessage, uploadingMessage } = dropzone.dataset;
    if (file.size > maxBytes) return runner.fail(tooLargeMessage);
    const path = `/uploads?${new URLSearchParams({ name: file.name })}`;
    const signal = runner.start(uploadingMessage, () => uploadFile(file));
    try {
      const response = await sendRequest(path, { method: "POST", body: file, signal });
      onUploaded((await response.json()).key, file);
    } catch (error) {
      if (!signal.aborted) runner.fail(error.message);
    }
  }

  fileInput.addEventListener("change", () => {
    uploadFile(fileInput.files[0]);
    fileInput.value = ""; // Otherwise choosing the same file again fires no event.
  });
  for (const eventType of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(eventType, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      dropzone.classList.toggle("drag-over", eventType === "dragover");
      if (eventType === "drop") uploadFile(event.dataTransfer.files[0]);
    });
  }
}
