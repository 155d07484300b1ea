// Which rows are shown, and in which order. The address holds it all, so that a link, a reload and Back keep it.

const KEYS = ["search", "mark", "tag", "sort", "by", "order", "page"];
const tags = [...new Set(rows.flatMap((row) => row.tags))].sort();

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

function matching({ search, mark, tag }) {
  const terms = termsOf(search);
  const found = (row) => terms.every((term) => holds(row, term));
  return rows.filter((row) => (!mark || row.marks.includes(mark)) && (!tag || row.tags.includes(tag)) && found(row));
}

// An address may be from another run's page. Returns what of it holds here, and a sentence on each part that does not.
function withoutStale(asked) {
  const state = { ...asked, open: asked.open.filter((id) => rows.some((row) => row.id === id)) };
  const stale = asked.open.filter((id) => !state.open.includes(id)).map((id) => `This report has no row “${id}”.`);
  const choices = [
    ["mark", "rows in the group", groups.map(({ key }) => key)],
    ["tag", "tag", tags],
    ["sort", "metric", metrics.map(({ name }) => name)],
  ];
  for (const [key, noun, known] of choices) {
    if (state[key] && !known.includes(state[key])) {
      stale.push(`This report has no ${noun} “${state[key]}”.`);
      state[key] = "";
    }
  }
  const wanted = state.open.at(-1);
  if (wanted && !matching(state).some((row) => row.id === wanted)) {
    stale.push(`The filters of this address would hide the row “${wanted}”, so they are off.`);
    Object.assign(state, { search: "", mark: "", tag: "" });
  }
  return [state, stale];
}

function sorted(list, { sort, by, order }) {
  const column = metrics.findIndex(({ name }) => name === sort);
  if (column < 0) return list;
  const key = (row) => (by ? gain(row, column) : row.after[column]);
  return list.sort((a, b) => (key(a) === null) - (key(b) === null) || (key(a) - key(b)) * (order ? -1 : 1));
}
