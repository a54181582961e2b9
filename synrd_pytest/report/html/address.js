// The address holds what is open and what is filtered, as in "#study::finding?verdict=lost".
// It is all in the fragment, which a page may change wherever it is served from.

function setUpAddress(filters) {
  const elements = new Map(all("[id]").map((element) => [decoded(element.id), element]));
  const complaint = document.getElementById("no-such");
  let target = null;

  const address = (id) => `#${id}${filters?.query ? `?${filters.query}` : ""}`;
  function remember() {
    if (target?.hidden) target = null;
    try {
      history.replaceState(null, "", address(target?.id ?? ""));
    } catch {
      // Some browsers limit how often the address may change. The filters work all the same.
    }
  }

  function follow() {
    const [, name, query] = location.hash.match(/^#?([^?]*)\??(.*)$/);
    const unknown = filters?.set(query) ?? [];
    const left = history.state;
    target = elements.get(decoded(name)) ?? findingOfTest(decoded(name));
    if (!target && name) unknown.unshift(`${name.includes("/") && !name.includes("::") ? "column" : "finding"} “${decoded(name)}”`);
    complaint.textContent = `This report has no ${unknown.join(" and no ")}.`;
    complaint.hidden = unknown.length === 0;
    filters?.makeRoomFor(target?.id);
    filters?.apply();
    if (target instanceof HTMLDetailsElement) target.open = true;
    if (target && !unknown.length) remember();
    measure();
    if (left) return goBackTo(left);
    const place = unknown.length ? complaint : target?.closest("#filtered [hidden]") ? elements.get("filtered") : target;
    if (!place) return;
    bringToTop(place);
    const focused = place instanceof HTMLDetailsElement ? place.firstElementChild : place;
    if (focused === place) place.tabIndex = -1;
    focused.focus({ preventScroll: true });
  }

  // pytest calls a finding "findings/test_study.py::test_name[case-mst-eps1]", or a part of that.
  function findingOfTest(test) {
    const [, study, name, cases] = test.match(/^(?:(?:[^:]*\/)?(?:test_)?([^:]*?)(?:\.py)?::)?(?:[^:[]*::)*(?:test_)?([^[]*)(?:\[(.*)\])?$/s) ?? [];
    const named = (wanted) => all(".finding").filter((each) => {
      const [, own, ownCases] = decoded(each.id).match(/::([^[]*)(?:\[(.*)\])?$/s) ?? [];
      return own === wanted && (!cases || !ownCases || `-${cases}-`.includes(`-${ownCases}-`));
    });
    // A finding's own name may begin with "test_".
    const matching = [...named(name), ...named(`test_${name}`)];
    const isOfFile = !study || test.includes(".py::");
    return matching.find((each) => decoded(each.id).startsWith(`${study}::`)) ?? (isOfFile ? matching[0] : null) ?? null;
  }

  // Where the reader is, which the Back button returns to.
  const links = all("a[href^='#']");
  function leave(link) {
    const frames = heatFrames.map((frame) => [frame.scrollLeft, frame.scrollTop]);
    try {
      history.replaceState({ link: links.indexOf(link), top: link.getBoundingClientRect().top, frames }, "");
    } catch {
      // As in `remember`.
    }
  }

  function goBackTo({ link, top, frames }) {
    heatFrames.forEach((frame, at) => frame.scrollTo(...frames[at]));
    scrollBy(0, links[link].getBoundingClientRect().top - top);
    links[link].focus({ preventScroll: true });
  }

  document.addEventListener("click", (event) => {
    const href = event.target.closest("a[href^='#']")?.getAttribute("href");
    const finding = event.target.closest(".finding > summary")?.parentElement;
    if (href && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
      event.preventDefault();
      // A link that names no filters keeps those that are set.
      const next = href.includes("?") ? href : address(href.slice(1));
      if (next === location.hash) {
        remember();
        follow();
      } else {
        leave(event.target.closest("a"));
        location.hash = next;
      }
    } else if (finding && (!finding.open || finding === target)) {
      target = finding.open ? null : finding;
      remember();
    }
  });
  addEventListener("hashchange", follow);
  follow();

  if (!filters) return;
  const form = document.forms.filters;
  function changed() {
    // A shorter page must not leave the reader below what is left of it.
    const wasStuck = elements.get("filtered").getBoundingClientRect().top < 0;
    filters.apply();
    if (!target?.matches(".finding")) target = null;
    remember();
    measure();
    if (wasStuck && elements.get("filtered").getBoundingClientRect().bottom < innerHeight / 2) {
      elements.get("filtered").scrollIntoView();
    }
    if (!elements.get("no-match").hidden) elements.get("no-match").scrollIntoView({ block: "nearest" });
  }
  form.addEventListener("input", changed);
  form.addEventListener("submit", (event) => event.preventDefault());
  form.elements.clear.addEventListener("click", () => {
    filters.set("");
    changed();
  });
}
