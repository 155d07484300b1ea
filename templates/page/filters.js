// Which rows are shown, and in which order. The address holds it all, so that a link, a reload and Back keep it.

const MARKS = {
  broke: "Broke",
  worse: "Got worse",
  better: "Got better",
  lowest: "Lowest scores",
  known: "Known to fail",
  retrieval: "Retrieval changed",
  generation: "Only the answer changed",
  critical: "Critical",
  new: "New",
  removed: "Removed",
  flaky: "Flaky",
  unscored: "Unscored",
};
const KEYS = ["search", "mark", "tag", "sort", "by", "order", "page"];
rows.forEach((row, at) => (row.at = at));

function readAddress() {
  const query = new URLSearchParams(location.hash.slice(1));
  return { ...Object.fromEntries(KEYS.map((key) => [key, query.get(key) ?? ""])), open: query.getAll("row") };
}

function address(state) {
  const pairs = [...KEYS.filter((key) => state[key]).map((key) => [key, state[key]]), ...state.open.map((id) => ["row", id])];
  return `#${new URLSearchParams(pairs)}`;
}

function gain(row, column) {
  const [before, after] = [row.before[column], row.after[column]];
  if (before == null || after == null) return null;
  return metrics[column].lower ? before - after : after - before;
}

const folded = (text) => text.normalize("NFKD").replace(/\p{Diacritic}/gu, "").toLowerCase();

// A row's text on both sides, less its passages and verdicts. It is built on the first search.
function haystack(row) {
  const searched = ({ title, kind }) => ["", "answer"].includes(kind) && !metrics.some(({ name }) => name === title);
  const texts = (part) => [...part.now, ...(part.before ?? [])].map((item) => item.text);
  return (row.text ??= folded([row.id, ...row.tags, ...sectionsOf(row).slice(1).filter(searched).flatMap(texts)].join("\n")));
}

function matching({ search, mark, tag }) {
  const terms = folded(search).split(/\s+/).filter(Boolean);
  const found = (row) => terms.every((term) => haystack(row).includes(term));
  return rows.filter((row) => (!mark || row.marks.includes(mark)) && (!tag || row.tags.includes(tag)) && found(row));
}

function sorted(list, { sort, by, order }) {
  const column = metrics.findIndex(({ name }) => name === sort);
  if (column < 0) return list.sort((a, b) => a.rank - b.rank);
  const key = (row) => (by ? gain(row, column) : row.after[column]);
  return list.sort((a, b) => (key(a) === null) - (key(b) === null) || (key(a) - key(b)) * (order ? -1 : 1));
}
