// The table of rows and its controls, drawn a page at a time from the state in the address.

const PAGE = 25;
const POOR = 0.25; // how far from the best, as a share of the scale, one of the lowest scores is red
let state = readAddress();

function remember(changes, how = "pushState") {
  state = { ...state, ...changes };
  history[how](null, "", address(state));
}

// A search and an open row need the details. All else is drawn while they still load.
async function ready() {
  if (state.search || state.open.length) await loaded;
}

async function update(changes, how) {
  remember({ page: "", open: [], ...changes }, how);
  notice.textContent = "";
  await ready();
  draw();
}

function isPoor(row, column) {
  const { check, lower, scale: [low, high] } = metrics[column];
  const value = row.after[column];
  if (check || value == null) return value === 0;
  return row.marks.includes("lowest") && (lower ? value - low : high - value) >= POOR * (high - low);
}

function scoreCell(row, column) {
  const { name, check } = metrics[column];
  const [before, after] = [row.before[column], row.after[column]];
  const shown = (value) => (check && value != null ? (value ? "passed" : "failed") : score(value));
  const refusal = before != null && after == null && row.marks.some((mark) => ["broke", "worse"].includes(mark));
  const change = refusal ? -1 : (gain(row, column) ?? 0);
  const cell = (...content) => html("td", { "data-label": name }, content);
  if (Math.abs(change) < 0.005) return cell(isPoor(row, column) ? html("b", { class: "worse" }, shown(after)) : shown(after));
  return cell(soft(`${shown(before)} → `), html("b", { class: change < 0 ? "worse" : "better" }, shown(after)));
}

function rowLines(row) {
  const terms = termsOf(state.search);
  const opener = html("button", { "aria-expanded": false }, row.question || row.id);
  const opened = html("td", { colspan: metrics.length + 1 });
  const show = (open) => {
    opener.ariaExpanded = open;
    opened.replaceChildren(...(open ? [highlight(detail(row), terms)] : []));
  };
  const toggle = async ({ target }) => {
    if (!opener.contains(target) && getSelection().type === "Range") return;
    await loaded;
    const others = state.open.filter((id) => id !== row.id);
    const open = others.length === state.open.length;
    remember({ open: open ? [...others, row.id] : others });
    show(open);
  };
  if (state.open.includes(row.id)) show(true);
  const badged = groups.filter(({ key, badge }) => badge && row.marks.includes(key));
  const badges = badged.map(({ label, badge }) => html("span", { class: `tag ${badge}` }, label));
  const own = row.tags.map((tag) => highlight(html("span", { class: "tag" }, tag), terms));
  const [cause, match] = [row.cause, excerpt(row, terms)].map((text) => text && html("div", { class: "soft" }, text));
  const first = html("td", {}, highlight(opener, terms), " ", badges, own, cause, match && highlight(match, terms));
  const line = html("tr", { class: "row", onclick: toggle }, first, metrics.map((_, column) => scoreCell(row, column)));
  return [line, html("tr", { class: "opened" }, opened)];
}

// A menu for one key of the state, and what redraws it. `options` gives each value with its text.
function menu(label, key, options) {
  const node = html("select", { "aria-label": label, onchange: () => update({ [key]: node.value }) });
  const redraw = () => {
    node.replaceChildren(...options().map(([value, text]) => html("option", { value }, text)));
    node.value = state[key];
    node.hidden = node.length < 2;
  };
  return { node, redraw };
}

// Each count is of the rows that choosing it would show. `choices` gives each value with its name.
function counted(all, key, field, choices) {
  return () => {
    const counts = new Map();
    for (const value of matching({ ...state, [key]: "" }).flatMap((row) => row[field])) counts.set(value, (counts.get(value) ?? 0) + 1);
    return [["", all], ...choices.map(([value, name]) => [value, `${name} (${number(counts.get(value) ?? 0)})`])];
  };
}

const compared = rows.some((row) => row.before.some((value) => value != null));
const menus = [
  menu("Show", "mark", counted("All rows", "mark", "marks", groups.map(({ key, label }) => [key, label]))),
  menu("Tag", "tag", counted("All tags", "tag", "tags", tags.map((tag) => [tag, tag]))),
  menu("Sort", "by", () => (compared ? [["", "Columns sort by score"], ["change", "Columns sort by change"]] : [])),
];
const searchBox = html("input", {
  type: "search",
  "aria-label": "Search",
  placeholder: "Search questions and answers",
  oninput: () => update({ search: searchBox.value }, "replaceState"),
});
const headers = metrics.map(({ name }) => {
  const onclick = () => update({ sort: name, order: state.sort === name && !state.order ? "descending" : "" });
  return html("th", { class: "figure" }, html("button", { onclick }, breakable(name)));
});
const body = html("tbody", {});
const notice = html("aside", { role: "alert" });
const position = html("span", { role: "status" });
const [previous, next] = [["Previous", -1], ["Next", 1]].map(([label, step]) => {
  const onclick = () => update({ page: String(pageNumber + step) }).then(goToRows);
  return html("button", { onclick }, label);
});
let pageNumber = 1;

function draw() {
  const found = sorted(matching(state), state);
  const wanted = found.findIndex((row) => row.id === state.open.at(-1));
  const asked = wanted < 0 ? parseInt(state.page) || 1 : Math.floor(wanted / PAGE) + 1;
  pageNumber = Math.max(1, Math.min(asked, Math.ceil(found.length / PAGE)));
  const start = (pageNumber - 1) * PAGE;
  const page = found.slice(start, start + PAGE);
  body.replaceChildren(...page.flatMap(rowLines));
  position.textContent = found.length ? `${number(start + 1)} to ${number(start + page.length)} of ${number(found.length)}` : "No row matches";
  previous.disabled = start === 0;
  next.disabled = start + PAGE >= found.length;
  menus.forEach(({ redraw }) => redraw());
  headers.forEach((header, column) => {
    header.ariaSort = metrics[column].name !== state.sort ? null : state.order ? "descending" : "ascending";
  });
}

// Brings the eye and the keyboard to the row that was opened last, or else to the first.
function goToRows() {
  document.documentElement.style.scrollPaddingTop = `${head.offsetHeight}px`;
  const opened = [...body.querySelectorAll(".row [aria-expanded=true]")].at(-1);
  (opened && !notice.textContent ? opened.closest("tr") : place).scrollIntoView();
  (opened ?? body.querySelector("button"))?.focus({ preventScroll: true });
}

async function follow() {
  const asked = (state = readAddress());
  await ready();
  if (state !== asked) return; // the reader has chosen something else meanwhile
  let stale;
  [state, stale] = withoutStale(asked);
  searchBox.value = state.search;
  draw();
  if (Number(state.page) > pageNumber && !state.open.length) stale.push(`This report has no page ${state.page}.`);
  notice.textContent = stale.join(" ");
  if (address(asked) !== "#") goToRows();
}

const worstFirst = html("th", {}, html("button", { onclick: () => update({ sort: "", order: "" }) }, "Question"));
const head = html("thead", {}, html("tr", {}, worstFirst, headers));
const place = fill(document.getElementById("rows"), {}, [
  notice,
  html("form", { class: "controls", autocomplete: "off", onsubmit: (event) => event.preventDefault() }, searchBox, menus.map(({ node }) => node)),
  html("div", { class: "fit", style: `--figures: ${metrics.length}` }, html("table", {}, head, body)),
  html("nav", {}, position, previous, next),
]);
addEventListener("popstate", follow);
follow();
