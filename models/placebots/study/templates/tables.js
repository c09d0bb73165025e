// Every table sorts by a click on a heading. A long one also gets a filter and pages.
const PAGE_ROWS = 25;
const byName = new Intl.Collator("en", { numeric: true });

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

// A row without a number in the column goes last, in either direction.
function sorted(rows, heading, direction) {
  const keyed = rows.map((row) => {
    const text = row.cells[heading.cellIndex].textContent;
    return { row, text, number: text.startsWith("<") ? 0 : parseFloat(text.replaceAll(",", "")) };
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
    return [...row.cells].some((cell) => cell.textContent.toLowerCase().includes(wanted));
  }

  function show(start) {
    const wanted = filter.value.trim().toLowerCase();
    const matches = wanted ? rows.filter((row) => mentions(row, wanted)) : rows;
    const end = Math.min(start + PAGE_ROWS, matches.length);
    body.replaceChildren(...matches.slice(start, end));
    position.textContent = end ? `${start + 1} to ${end} of ${matches.length}` : "No row matches";
    back.disabled = start === 0;
    forth.disabled = end === matches.length;
    back.onclick = () => show(start - PAGE_ROWS);
    forth.onclick = () => show(end);
  }

  for (const heading of headings) {
    heading.replaceChildren(element("button", { textContent: heading.textContent }));
    heading.onclick = () => {
      const ascending = heading.ariaSort !== "ascending";
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.ariaSort = ascending ? "ascending" : "descending";
      rows = sorted(rows, heading, ascending ? 1 : -1);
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
}

document.querySelectorAll("table").forEach(enliven);
