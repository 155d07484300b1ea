// One opened row: the baseline on the left and this run on the right, or one above the other where it is narrow.

// The rows' details follow this script, and may be read once `loaded`.
const loaded = new Promise((done) => document.addEventListener("DOMContentLoaded", done));
let lines;
const sectionsOf = (row) => JSON.parse((lines ??= document.getElementById("details").textContent.split("\n"))[row.at]);

const tone = (item) => (item.ok === null ? "" : item.ok ? "better" : "worse");

function sentence(item, text = item.text) {
  const label = item.label && html("b", { class: tone(item) }, item.label, item.text && ": ");
  return html("p", { class: "text" }, label, text, item.note && soft(item.text || item.label ? " · " : "", item.note));
}

function passage(item) {
  const tag = item.label && html("span", { class: `tag ${tone(item)}` }, item.label);
  return html("li", {}, html("details", {}, html("summary", {}, tag, item.text || soft(item.note))));
}

// What each side shows: the baseline's first, where it differs.
function sides({ kind, before, now }) {
  const lists = before ? [before, now] : [now];
  if (kind === "passages") return lists.map((items) => html("ol", { class: "passages" }, items.map(passage)));
  if (kind === "command") return [html("code", {}, now[0].text)];
  if (kind === "answer" && before && now.length) {
    return lists.map(([item], at) => sentence(item, marked(item.text, item.marks, at ? "ins" : "del")));
  }
  return lists.map((items) => items.map((item) => sentence(item)));
}

function section(part) {
  const names = part.before ? ["Baseline", "This run"] : [part.same && "Same in both"];
  const side = (content, at) => html("div", { class: part.before ? "side" : "side wide" }, names[at] && html("h5", {}, names[at]), content);
  return [html("h4", {}, breakable(part.title)), sides(part).map(side)];
}

const detail = (row) => html("div", { class: "detail" }, sectionsOf(row).map(section));
