// Sorts a table by the column whose title is clicked. Numbers, sizes and durations sort by value.
const UNITS = {
  B: 1, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30, TiB: 2 ** 40, PiB: 2 ** 50, EiB: 2 ** 60,
  ms: 1, s: 1e3, m: 6e4, h: 36e5, d: 864e5, y: 31536e6,
};
const ENDLESS = /^(no bound|unlimited|compact|grows)/;

function amount(text) {
  if (ENDLESS.test(text)) return Number.MAX_VALUE;
  const first = text.split(", ")[0].replaceAll(",", "").replace(/(\d+):(\d+):([\d.]+)/, "$1h $2m $3s");
  const parts = [...first.matchAll(/([\d.]+) ?([A-Za-z]*)/g)];
  if (parts.length === 0) return -Number.MAX_VALUE;
  const sum = parts.reduce((sum, [, number, unit]) => sum + number * (UNITS[unit] ?? 1), 0);
  return first.startsWith("-") ? -sum : sum;
}

function sortBy(title) {
  const numeric = title.classList.contains("r");
  const was = title.getAttribute("aria-sort");
  const descending = was ? was === "ascending" : numeric;
  for (const other of title.parentNode.cells) other.removeAttribute("aria-sort");
  title.setAttribute("aria-sort", descending ? "descending" : "ascending");

  const compare = numeric ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
  const body = title.closest("table").tBodies[0];
  const rows = [...body.rows].map((row) => {
    const text = row.cells[title.cellIndex]?.textContent ?? "";
    return { row, key: numeric ? amount(text) : text };
  });
  rows.sort((a, b) => (descending ? compare(b.key, a.key) : compare(a.key, b.key)));
  body.replaceChildren(...rows.map(({ row }) => row));
}

for (const title of document.querySelectorAll("table.sortable th")) {
  const button = document.createElement("button");
  button.append(...title.childNodes);
  title.append(button);
  title.addEventListener("click", () => sortBy(title));
}
