// The table of rows and its controls, drawn a page at a time from the state in the address.

const PAGE = 25;
const TAGGED = { broke: "worse", known: "", critical: "", new: "", removed: "", flaky: "" };
let state = readAddress();

function remember(changes, how = "pushState") {
  state = { ...state, ...changes };
  history[how](null, "", address(state));
}

function update(changes, how) {
  remember({ page: "", open: [], ...changes }, how);
  draw();
}

function scoreCell(row, column) {
  const { name, check } = metrics[column];
  const [before, after] = [row.before[column], row.after[column]];
  const shown = (value) => (check && value != null ? (value ? "passed" : "failed") : score(value));
  const refusal = before != null && after == null && row.marks.includes("worse");
  const change = refusal ? -1 : (gain(row, column) ?? 0);
  const poor = row.weakest === name || (check && after === 0);
  const cell = (...content) => html("td", { "data-metric": name }, content);
  if (Math.abs(change) < 0.005) return cell(poor ? html("b", { class: "worse" }, shown(after)) : shown(after));
  return cell(soft(`${shown(before)} → `), html("b", { class: change < 0 ? "worse" : "better" }, shown(after)));
}

function rowLines(row) {
  const opener = html("button", { "aria-expanded": false }, row.question || row.id);
  const opened = html("td", { colspan: metrics.length + 1 });
  const show = (open) => {
    opener.ariaExpanded = open;
    opened.replaceChildren(...(open ? [detail(row)] : []));
  };
  const toggle = async () => {
    await loaded;
    const others = state.open.filter((id) => id !== row.id);
    const open = others.length === state.open.length;
    remember({ open: open ? [...others, row.id] : others });
    show(open);
  };
  if (state.open.includes(row.id)) show(true);
  const marks = row.marks.filter((mark) => mark in TAGGED).map((mark) => html("span", { class: `tag ${TAGGED[mark]}` }, MARKS[mark]));
  const tags = row.tags.map((tag) => html("span", { class: "tag" }, tag));
  const first = html("td", {}, opener, " ", marks, tags, row.cause && html("div", { class: "soft" }, row.cause));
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

// Each count is of the rows that choosing it would show.
function counted(all, key, field, names) {
  const used = new Set(rows.flatMap((row) => row[field]));
  const values = names ? Object.keys(names).filter((value) => used.has(value)) : [...used].sort();
  return () => {
    const counts = new Map();
    for (const value of matching({ ...state, [key]: "" }).flatMap((row) => row[field])) counts.set(value, (counts.get(value) ?? 0) + 1);
    const option = (value) => [value, `${names?.[value] ?? value} (${counts.get(value) ?? 0})`];
    return [["", all], ...values.map(option)];
  };
}

const compared = rows.some((row) => row.before.some((value) => value != null));
const menus = [
  menu("Show", "mark", counted("All rows", "mark", "marks", MARKS)),
  menu("Tag", "tag", counted("All tags", "tag", "tags")),
  menu("Sort", "by", () => (compared ? [["", "Columns sort by score"], ["change", "Columns sort by change"]] : [])),
];
const searchBox = html("input", {
  type: "search",
  "aria-label": "Search",
  placeholder: "Search questions and answers",
  oninput: () => loaded.then(() => update({ search: searchBox.value }, "replaceState")),
});
const headers = metrics.map(({ name }) => {
  const onclick = () => update({ sort: name, order: state.sort === name && !state.order ? "descending" : "" });
  return html("th", {}, html("button", { onclick }, breakable(name)));
});
const body = html("tbody", {});
const position = html("span", { role: "status" });
const [previous, next] = [["Previous", -1], ["Next", 1]].map(([label, step]) => {
  const onclick = () => {
    update({ page: String(pageNumber + step) });
    place.scrollIntoView();
  };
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
  position.textContent = found.length ? `${start + 1} to ${start + page.length} of ${found.length}` : "No row matches";
  previous.disabled = start === 0;
  next.disabled = start + PAGE >= found.length;
  if (searchBox.value !== state.search) searchBox.value = state.search;
  menus.forEach(({ redraw }) => redraw());
  headers.forEach((header, column) => {
    header.ariaSort = metrics[column].name !== state.sort ? null : state.order ? "descending" : "ascending";
  });
}

async function follow() {
  state = readAddress();
  if (state.search || state.open.length) await loaded;
  draw();
  [...body.querySelectorAll("[aria-expanded=true]")].at(-1)?.scrollIntoView();
}

const worstFirst = html("th", {}, html("button", { onclick: () => update({ sort: "", order: "" }) }, "Question"));
const place = fill(document.getElementById("rows"), {}, [
  html("form", { class: "controls", autocomplete: "off", onsubmit: (event) => event.preventDefault() }, searchBox, menus.map(({ node }) => node)),
  html("div", { class: "scroll" }, html("table", {}, html("thead", {}, html("tr", {}, worstFirst, headers)), body)),
  html("nav", {}, position, previous, next),
]);
addEventListener("popstate", follow);
follow();
