// One opened row: the baseline on the left and this run on the right, or one above the other where it is narrow.

const FOLDED_LENGTH = 160;

// The rows' details follow this script, as lines of JSON, and may be read once `loaded`.
const loaded = new Promise((done) => document.addEventListener("DOMContentLoaded", done));
loaded.then(() => document.getElementById("loading").remove());
const lines = {};

// Null where the page had no room for it.
function stored(part, at) {
  lines[part] ??= document.getElementById(part).textContent.split("\n");
  return JSON.parse(lines[part][at] || "null");
}

// A row's sections and their items are stored as lists of their fields, and a passage as its line among the passages.
const toItem = ([text, label, note, ok, marks]) =>
  ({ text: typeof text === "number" ? stored("passages", text) : text, label, note, ok, marks });
const toSection = ([title, now, before, same, kind]) => ({ title, now: now.map(toItem), before: before.map(toItem), same, kind });
const sectionsOf = (part, row) => stored(part, row.at)?.map(toSection);

const tone = ({ ok }) => (ok == null ? "" : ok ? "better" : "worse");

// `change` is the element for the words that only this side has.
function sentence(item, change) {
  const text = item.text;
  const label = item.label && html("b", { class: tone(item) }, item.label, text && ": ");
  const note = item.note && soft(text || item.label ? " · " : "", item.note);
  return html("p", { class: "text" }, label, marked(text, item.marks, change), note);
}

// A long passage starts folded, unless that could hide its marks. Only its button unfolds it, so its text can be selected.
function passage(item, change) {
  const tag = item.label && html("span", { class: `tag ${tone(item)}` }, item.label);
  const text = item.text;
  if (item.marks.length || text.length < 2 * FOLDED_LENGTH) {
    return html("li", { class: "text" }, tag, text ? marked(text, item.marks, change) : soft(item.note));
  }
  const start = `${[...text].slice(0, FOLDED_LENGTH).join("").replace(/\s+/g, " ")}…`;
  const shown = html("span", {}, start);
  const onclick = () => {
    const open = button.ariaExpanded === "false";
    button.ariaExpanded = open;
    button.textContent = open ? "less" : "more";
    shown.textContent = open ? text : start;
  };
  const button = html("button", { "aria-expanded": false, onclick }, "more");
  return html("li", { class: "text" }, tag, shown, " ", button);
}

function content(kind, items, change) {
  if (kind === "passages") return html("ol", { class: "passages" }, items.map((item) => passage(item, change)));
  if (kind === "command") return html("code", {}, items[0].text);
  return items.map((item) => sentence(item, change));
}

function section({ title, kind, now, before, same }) {
  const side = (name, items, change) =>
    html("div", { class: before.length ? "side" : "side wide" }, name && html("h5", {}, name), content(kind, items, change));
  const sides = before.length ? [side("Baseline", before, "del"), side("This run", now, "ins")] : side(same && "Same in both", now);
  return [html("h4", {}, breakable(title)), sides];
}

function leftOut(row, what) {
  const elsewhere = document.getElementById("elsewhere").cloneNode(true).childNodes;
  return html("aside", {}, `The page had no room for the ${what} of row ${row.id}. `, [...elsewhere]);
}

function detail(row) {
  const [answers, evidence] = [sectionsOf("answers", row), sectionsOf("evidence", row)];
  const missing = !evidence && leftOut(row, answers ? "passages and reasons" : "answer, passages and reasons");
  return html("div", { class: "detail" }, answers?.map(section), evidence?.map(section), missing);
}
