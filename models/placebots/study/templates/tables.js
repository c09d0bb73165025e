// Every table sorts by a click on a heading. A long one also gets a filter and pages.
const PAGE_ROWS = 25;
const PAPER_WIDTH = 660; // pixels
const byName = new Intl.Collator("en", { numeric: true });

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

// Few keyboards have the sign ×.
function plain(text) {
  return text.toLowerCase().replaceAll("×", "x");
}

// A row without a number in the column goes last, in either direction.
function sorted(rows, heading, direction) {
  const keyed = rows.map((row) => {
    const text = row.cells[heading.cellIndex].textContent;
    return { row, text, number: text.startsWith("<") ? 0 : parseFloat(text.replace(/[,†]/g, "")) };
  });
  if (heading.classList.contains("number")) {
    keyed.sort((a, b) => isNaN(a.number) - isNaN(b.number) || direction * (a.number - b.number));
  } else {
    keyed.sort((a, b) => direction * byName.compare(a.text, b.text));
  }
  return keyed.map((each) => each.row);
}

function enliven(table) {
  const body = table.tBodies[0];
  const headings = [...table.tHead.rows[0].cells];
  const filter = element("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter" });
  const back = element("button", { textContent: "Previous" });
  const forth = element("button", { textContent: "Next" });
  const position = element("output");
  let rows = [...body.rows];

  function mentions(row, wanted) {
    return [...row.cells].some((cell) => plain(cell.textContent).includes(wanted));
  }

  function show(start) {
    const wanted = plain(filter.value.trim());
    const matches = wanted ? rows.filter((row) => mentions(row, wanted)) : rows;
    const end = Math.min(start + PAGE_ROWS, matches.length);
    const visible = new Set(matches.slice(start, end));
    for (const row of rows) row.classList.toggle("off", !visible.has(row));
    position.textContent = end ? `${start + 1} to ${end} of ${matches.length}` : "No row matches";
    back.disabled = start === 0;
    forth.disabled = end === matches.length;
    back.onclick = () => show(start - PAGE_ROWS);
    forth.onclick = () => show(end);
  }

  for (const heading of headings) {
    const button = element("button");
    button.append(...heading.childNodes);
    heading.append(button);
    heading.onclick = () => {
      const ascending = heading.ariaSort !== "ascending";
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.ariaSort = ascending ? "ascending" : "descending";
      rows = sorted(rows, heading, ascending ? 1 : -1);
      for (const row of rows) body.append(row);
      show(0);
    };
  }

  if (rows.length > PAGE_ROWS) {
    const pager = element("div", { className: "pager" });
    pager.append(filter, back, forth, position);
    table.parentElement.before(pager);
    filter.oninput = () => show(0);
    show(0);
  }
  table.classList.add("live");
}

// Say so whenever a table is wider than its place.
function watchWidth(table) {
  const scroller = table.parentElement;
  const textContent = "This table has more columns: scroll it sideways ↔";
  scroller.before(element("p", { className: "note sideways", textContent }));
  new ResizeObserver(() => {
    scroller.parentElement.classList.toggle("wide", table.offsetWidth > scroller.offsetWidth + 1);
  }).observe(scroller);
  addEventListener("beforeprint", () => {
    table.classList.add("measured");
    table.style.setProperty("--fit", Math.min(1, PAPER_WIDTH / table.offsetWidth));
    table.classList.remove("measured");
  });
}

for (const table of document.querySelectorAll("table")) {
  enliven(table);
  watchWidth(table);
}

// Paper cannot be unfolded.
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});
