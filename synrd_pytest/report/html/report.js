"use strict";
// Filters, and opening a finding from a link. The page is whole without them.

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const runsIn = (list) => list.trim().split(" ");

function setUpFilters(form) {
  const fields = form.elements;
  const findings = all("#map tr[data-finding]").map((row) => ({
    row,
    study: row.parentElement.dataset.study,
    text: [row.parentElement.rows[0].cells[0].textContent, row.cells[0].textContent, row.cells[0].title]
      .join(" ")
      .toLowerCase(),
  }));

  const allows = (field, value) => !field.value || field.value === value;
  const showsRun = (run) =>
    [fields.synthesizer, fields.epsilon].every(({ value }) => !value || runsIn(value).includes(run));
  const hasVerdict = (row) =>
    !fields.verdict.value ||
    all(`td.${fields.verdict.value}`, row).some((cell) => showsRun(cell.dataset.run));
  const matches = ({ row, study, text }) =>
    allows(fields.study, study) &&
    allows(fields.kind, row.dataset.kind) &&
    hasVerdict(row) &&
    fields.search.value.toLowerCase().split(/\s+/).every((word) => text.includes(word));

  function filterRuns() {
    for (const element of all("[data-run]")) element.hidden = !showsRun(element.dataset.run);
    for (const heading of all("[data-runs]")) {
      const count = runsIn(heading.dataset.runs).filter(showsRun).length;
      heading.hidden = count === 0;
      heading.colSpan = Math.max(count, 1);
    }
  }

  function filterFindings() {
    const shown = new Set(findings.filter(matches).map(({ row }) => row.dataset.finding));
    for (const element of all("[data-finding]")) element.hidden = !shown.has(element.dataset.finding);
    for (const element of all("[data-study]")) {
      element.hidden =
        "group" in element.dataset
          ? !element.querySelector("[data-finding]:not([hidden])")
          : !allows(fields.study, element.dataset.study);
    }
    fields.shown.value = `${shown.size} of ${findings.length} findings`;
  }

  function apply() {
    document.body.dataset.rate = fields.rate.value;
    // Paper shows the filters that are set, so that a part is not taken for the whole.
    for (const label of all("label", form)) {
      label.classList.toggle("set", label.control !== fields.rate && label.control.value !== "");
    }
    filterRuns();
    filterFindings();
  }

  form.addEventListener("input", apply);
  form.addEventListener("submit", (event) => event.preventDefault());
  fields.clear.addEventListener("click", () => {
    form.reset();
    apply();
  });
  form.hidden = false;
  apply();
}

function setUpFolding(button) {
  const open = (hash) => {
    const target = document.getElementById(hash.slice(1));
    if (target instanceof HTMLDetailsElement) target.open = true;
  };
  document.addEventListener("click", ({ target }) => open(target.closest("a")?.hash ?? ""));
  open(location.hash);
  button.addEventListener("click", () => {
    const opening = button.textContent === "Open all";
    for (const finding of all(".finding")) finding.open = opening && !finding.hidden;
    button.textContent = opening ? "Close all" : "Open all";
  });
  button.hidden = false;
}

// No warning or error stays folded on paper.
addEventListener("beforeprint", () => all(".more").forEach((more) => (more.open = true)));

if (document.forms.filters) {
  setUpFilters(document.forms.filters);
  setUpFolding(document.getElementById("unfold"));
}
