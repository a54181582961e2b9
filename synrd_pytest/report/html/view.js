// Keeping headings and the keyboard's focus clear of the filter bar, and unfolding for paper.

const bar = document.forms.filters;
const barHeight = () => (bar && getComputedStyle(bar).position === "sticky" ? bar.offsetHeight : 0);
const heatFrames = all(".heat-frame");

// A heat map that fits scrolls with the page. Any other scrolls inside its frame.
function measure() {
  for (const frame of heatFrames) frame.classList.toggle("fits", frame.firstElementChild.offsetWidth <= frame.offsetWidth);
  heatFrames.forEach(markHiddenColumns);
  stackWideTables(document);
  keepHeadingsInSight();
}

// A heat map says how many columns are out of sight, and shows no number that its edge would cut.
function markHiddenColumns(frame) {
  const [left, right] = [frame.querySelector(".corner").getBoundingClientRect().right, frame.getBoundingClientRect().right];
  const boxes = all("th[data-run]:not([hidden])", frame).map((each) => [each.dataset.run, each.getBoundingClientRect()]);
  const before = boxes.filter(([, box]) => box.left < left - 1);
  const after = boxes.filter(([, box]) => box.right > right + 1);
  const sign = frame.previousElementSibling;
  sign.hidden = before.length + after.length === 0;
  sign.textContent = `${before.length ? `← ${before.length} more. ` : ""}Scroll sideways.${after.length ? ` ${after.length} more →` : ""}`;
  const cut = [before.at(-1), after[0]].filter(Boolean).map(([run]) => `[data-run="${run}"]`);
  for (const cell of all(".cut", frame)) cell.classList.remove("cut");
  if (cut.length) for (const cell of all(cut.join(), frame)) cell.classList.add("cut");
}

// Any other table that does not fit gets a block for each row, with a label on every value.
function stackWideTables(root) {
  const tables = all("table.plain", root).filter((each) => !each.closest("details:not([open]), [hidden]"));
  for (const table of tables) table.classList.remove("stacked");
  for (const table of tables.filter((each) => each.offsetWidth > each.parentElement.clientWidth)) {
    const labels = [...table.tHead.rows[0].cells].map((each) => each.dataset.label ?? each.textContent.trim());
    for (const cell of all("td", table)) cell.dataset.label = labels[cell.cellIndex];
    table.classList.add("stacked");
  }
}

function keepHeadingsInSight() {
  for (const frame of heatFrames) {
    const scrollsFrom = frame.matches(".fits") ? 0 : frame.getBoundingClientRect().top;
    frame.querySelector("thead").style.top = `${Math.max(0, barHeight() - scrollsFrom)}px`;
  }
}

function bringToTop(element) {
  const clearance = element.closest(".matches, #distributions") ? barHeight() : 0;
  element.style.scrollMarginTop = `${clearance + 8}px`;
  element.scrollIntoView();
}

function keepFocusInSight({ target }) {
  if (!target.closest(".matches, #distributions") || !target.matches("a:focus-visible, summary:focus-visible, button:focus-visible")) return;
  const heading = target.closest(".heat")?.tHead;
  const covered = () => {
    const edge = Math.max(barHeight(), heading?.getBoundingClientRect().bottom ?? 0);
    return Math.max(0, edge + 4 - target.getBoundingClientRect().top);
  };
  target.closest(".scroll")?.scrollBy(0, -covered());
  scrollBy(0, -covered());
}

function setUpUnfolding(button) {
  button.addEventListener("click", () => {
    const opening = button.textContent === "Open all";
    for (const finding of all(".finding")) finding.open = opening && !finding.hidden;
    button.textContent = opening ? "Close all" : "Open all";
  });
  button.hidden = false;
}

// Nothing but a finding or a column stays folded on paper.
let unfoldedForPaper = [];
addEventListener("beforeprint", () => {
  unfoldedForPaper = all("details:not(.finding, .column, .column *, [open])");
  for (const each of unfoldedForPaper) each.open = true;
});
addEventListener("afterprint", () => {
  for (const each of unfoldedForPaper) each.open = false;
});

addEventListener("resize", measure);
addEventListener("scroll", keepHeadingsInSight, { passive: true });
addEventListener("toggle", ({ target }) => stackWideTables(target), true);
for (const frame of heatFrames) frame.addEventListener("scroll", () => markHiddenColumns(frame), { passive: true });
addEventListener("focusin", keepFocusInSight);
if (bar) setUpUnfolding(document.getElementById("unfold"));
setUpAddress(bar && new Filters(bar));
