// The report page: runs the evaluation that the URL describes, then enables the links to its results.

import { getQuery } from "./forms.js";
import { renderFragment } from "./ganeum.js";
import { JobRunner } from "./jobs.js";

const statusElement = document.querySelector("#status");

function enableLinks(resource, key) {
  for (const link of document.querySelectorAll(`[data-resource=${resource}]`)) {
    link.href = link.dataset.urlPrefix + key;
    link.removeAttribute("aria-disabled");
  }
}

new JobRunner(statusElement).run("/evaluate", Object.fromEntries(getQuery()), {
  html(html) {
    document.querySelector("#pending")?.replaceWith(statusElement);
    renderFragment(document.querySelector("#result"), html);
  },
  report: (key) => enableLinks("report", key),
  model: (key) => enableLinks("model", key),
});
