"use strict";
// The filters, and the means and summaries that follow them. The page is whole without scripts.

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function grouped(items, key) {
  const groups = new Map();
  for (const item of items) groups.set(key(item), [...(groups.get(key(item)) ?? []), item]);
  return groups;
}

// These two are `percent` and `shade` of marks.py.
function percent(rate) {
  const rounded = Math.floor(100 * rate + 0.5 + 1e-6);
  return rate === 0 || rate === 1 ? rounded : Math.min(99, Math.max(1, rounded));
}
const shade = (rate) => Math.min(4, Math.floor(percent(rate) / 20));

class Filters {
  constructor(form) {
    this.fields = form.elements;
    this.controls = all("input, select", form);
    this.runs = all("#map th[data-synthesizer]").map((heading) => heading.dataset);
    this.findings = all("#map tr[data-finding]").map((row) => {
      const name = decoded(row.dataset.finding);
      return {
        id: row.dataset.finding,
        study: row.parentElement.dataset.study,
        kind: row.dataset.kind,
        cells: all("td", row),
        rates: all("td", row).map((cell) => cell.getAttribute("data-rates")?.split(" ").map(Number)),
        text: `${name} ${name.replace("::", "::test_")} ${row.cells[0].textContent} ${row.cells[0].title} ${row.dataset.columns}`.toLowerCase(),
        advice: all("[data-under]", document.getElementById(row.dataset.finding)),
      };
    });
    this.columns = all(".column").map((element) => ({
      element,
      study: element.dataset.ofStudy,
      name: element.dataset.name.toLowerCase(),
      figures: all("figure", element),
      users: all("p a", element).map((link) => link.hash.slice(1)),
    }));
    form.hidden = false;
  }

  // The filters that are set, as in "study=toy&verdict=lost".
  get query() {
    const spelled = ({ type, value }) => (type === "search" ? new URLSearchParams({ value }).toString().slice(6) : value);
    return this.controls.filter(({ value }) => value).map((each) => `${each.name}=${spelled(each)}`).join("&");
  }

  // Sets the filters, and returns the values that this report does not have.
  set(query) {
    const asked = new URLSearchParams(query);
    const unknown = [];
    for (const control of this.controls) {
      const value = asked.get(control.name) ?? "";
      const option = [...(control.options ?? [])].find((each) => decoded(each.value) === value);
      if (control.options && !option) unknown.push(`${control.name} “${value}”`);
      control.value = control.options ? (option?.value ?? "") : value;
    }
    return unknown;
  }

  // Clears just the filters that hide a finding or a column.
  makeRoomFor(id) {
    const column = this.columns.find(({ element }) => element.id === id);
    for (const name of ["search", "verdict", "kind", "study", "epsilon", "synthesizer"]) {
      if (column && !this.shownColumns(this.shownFindings()).includes(column)) this.fields[name].value = "";
    }
    const finding = this.findings.find((each) => each.id === id);
    for (const [name, allows] of Object.entries(this.tests())) {
      if (finding && !allows(finding)) this.fields[name].value = "";
    }
  }

  shownRuns() {
    return this.runs.filter((run) => ["synthesizer", "epsilon"].every((key) => ["", run[key]].includes(this.fields[key].value)));
  }

  shownFindings() {
    const tests = Object.values(this.tests());
    return this.shownRuns().length ? this.findings.filter((each) => tests.every((allows) => allows(each))) : [];
  }

  // The columns that the search names, or else those that the findings use which a filter chose.
  shownColumns(findings) {
    const { search, study, kind, verdict } = this.fields;
    const runs = new Set(this.shownRuns().map(({ run }) => run));
    const own = this.columns.filter((each) => ["", each.study].includes(study.value) && each.figures.some(({ dataset }) => runs.has(dataset.run)));
    const words = search.value.toLowerCase().match(/\S+/g) ?? [];
    const named = own.filter((each) => words.some((word) => each.name.includes(word)) && words.every((word) => `${decoded(each.study).toLowerCase()} ${each.name}`.includes(word)));
    if (named.length) return named;
    const ids = new Set(findings.map(({ id }) => id));
    return words.length || kind.value || verdict.value ? own.filter(({ users }) => users.some((id) => ids.has(id))) : own;
  }

  hasVerdict(finding, run) {
    const { value } = this.fields.verdict;
    return !value || (value === "lost" ? ["lost", "fragile"] : [value]).some((each) => finding.cells[run].classList.contains(each));
  }

  // A finding's advice is about the first of its runs that the filters leave.
  showAdvice(finding, runs) {
    const own = finding.advice.filter((each) => runs.some(({ run }) => run === each.dataset.under));
    const chosen = own.find((each) => this.hasVerdict(finding, each.dataset.under)) ?? own[0];
    for (const each of finding.advice) each.hidden = each !== chosen;
  }

  showColumns(shown, runs) {
    const list = document.getElementById("columns");
    if (!list) return;
    list.parentElement.hidden = shown.length === 0;
    for (const column of this.columns) {
      column.element.hidden = !shown.includes(column);
      const figureOf = ({ run }) => column.figures.find(({ dataset }) => dataset.run === run);
      column.error = Math.max(0, ...withoutControls(runs.filter(figureOf)).map((run) => Number(figureOf(run).dataset.error)));
      column.element.querySelector("summary span").textContent = `${column.error >= 0.095 ? Math.round(100 * column.error) : Number((100 * column.error).toPrecision(2))}%`;
    }
    const rank = ({ element, error }) => error + ("blamed" in element.dataset);
    const order = this.columns.toSorted((a, b) => rank(b) - rank(a)).map(({ element }) => element);
    if (order.some((each, at) => each !== list.children[at])) list.append(...order);
    if (shown.length === 1) shown[0].element.open = true;
  }

  tests() {
    const { search, study, kind, verdict } = this.fields;
    const words = search.value.toLowerCase().split(/\s+/);
    const judged = withoutControls(this.shownRuns());
    return {
      search: (finding) => words.every((word) => finding.text.includes(word)),
      study: (finding) => ["", finding.study].includes(study.value),
      kind: (finding) => ["", finding.kind].includes(kind.value),
      verdict: (finding) => !verdict.value || judged.some(({ run }) => this.hasVerdict(finding, run)),
    };
  }

  apply() {
    document.body.dataset.rate = this.fields.rate.value;
    // Paper shows the filters that are set, so that a part is not taken for the whole.
    for (const control of this.controls) control.parentElement.classList.toggle("set", control.value !== "");
    const runs = this.shownRuns();
    const shown = this.shownFindings();
    const columns = this.shownColumns(shown);
    showOnly({
      run: new Set(runs.map(({ run }) => run)),
      finding: new Set(shown.map(({ id }) => id)),
      study: new Set(shown.map(({ study }) => study)),
    });
    for (const heading of all("[data-runs]")) {
      const count = runs.filter(({ run }) => heading.dataset.runs.split(" ").includes(run)).length;
      heading.hidden = count === 0;
      heading.colSpan = Math.max(count, 1);
    }
    showMeans(shown);
    this.showColumns(columns, runs);
    for (const finding of shown) this.showAdvice(finding, runs);
    for (const part of all(".matches > :has(tbody > :is([data-study], [data-finding], [data-of-kind]))")) {
      part.hidden = !part.querySelector("tbody > tr:not([hidden])");
    }
    for (const part of all(".matches")) part.hidden = shown.length === 0;
    document.getElementById("no-match").hidden = shown.length + columns.length > 0;
    this.fields.shown.value = `${shown.length} of ${this.findings.length} findings`;
  }
}

function withoutControls(runs) {
  const judged = runs.filter((run) => !("control" in run));
  return judged.length ? judged : runs;
}

function showOnly(shown) {
  for (const element of all("[data-run], [data-finding], [data-study]")) {
    const hidden = Object.keys(shown).some((key) => key in element.dataset && !shown[key].has(element.dataset[key]));
    if (element.hidden !== hidden) element.hidden = hidden;
  }
}

function showMeans(findings) {
  const studies = grouped(findings, ({ study }) => study);
  for (const row of all("#map .study")) fillWithMeans(row, studies.get(row.parentElement.dataset.study) ?? []);
  const scored = findings.filter(({ rates }) => rates.some(Boolean));
  const kinds = grouped(scored, ({ kind }) => kind);
  for (const row of all("[data-of-kind]")) {
    const own = kinds.get(row.dataset.ofKind) ?? [];
    row.hidden = own.length === 0;
    row.querySelector("small").textContent = `${own.length} finding${own.length === 1 ? "" : "s"}`;
    fillWithMeans(row, own);
  }
}

// A rate is the mean over studies of the mean over their findings.
function fillWithMeans(row, findings) {
  for (const cell of all("td:has(b), td.emptied", row)) {
    const run = cell.dataset.run;
    const ratesOf = ({ rates }) => rates[run];
    const studies = [...grouped(findings.filter(ratesOf), ({ study }) => study).values()];
    const edge = cell.classList.contains("edge") ? "edge " : "";
    if (studies.length) {
      const [c, t] = [0, 1].map((at) => mean(studies.map((own) => mean(own.map((each) => ratesOf(each)[at])))));
      cell.className = `${edge}c${shade(c)} t${shade(t)}`;
      cell.title = `conclusion ${c.toFixed(2)}, tolerance ${t.toFixed(2)}`;
      cell.innerHTML = `<b>${percent(c)}</b><i>${percent(t)}</i>`;
    } else {
      Object.assign(cell, { className: `${edge}absent emptied`, title: "no finding that is shown was scored", textContent: "-" });
    }
  }
}
