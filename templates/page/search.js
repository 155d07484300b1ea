// Finds the words of a search in the rows, and marks them.

const EXCERPT = 40; // characters on each side of a match

// Case, accents and the kind of a quote or a dash make no difference.
const folded = (text) =>
  text
    .replace(/[‘’‚ʼ´`]/g, "'")
    .replace(/[“”„«»]/g, '"')
    .replace(/[‐-―−]/g, "-")
    .normalize("NFKD")
    .replace(/\p{Mn}/gu, "")
    .toLowerCase()
    .replaceAll("ς", "σ");

const termsOf = (search) => folded(search).split(/\s+/).filter(Boolean);

// A row's text on both sides, less its passages and reasons.
function textsOf(row) {
  const sections = sectionsOf("answers", row)?.slice(1) ?? [];
  const items = sections.flatMap(({ now, before }) => [...now, ...before]);
  return [row.question, ...items.map(({ text }) => text), row.id, ...row.tags];
}

const holds = (row, term) => (row.folded ??= folded(textsOf(row).join("\n"))).includes(term);

// Where the terms stand in a text, as spans for `marked`.
function matches(text, terms) {
  const characters = [...text].map(folded);
  const owners = characters.flatMap((character, at) => Array(character.length).fill(at));
  const whole = characters.join("");
  const found = characters.map(() => false);
  for (const term of terms) {
    for (let at = whole.indexOf(term); at >= 0; at = whole.indexOf(term, at + term.length)) {
      found.fill(true, owners[at], owners[at + term.length - 1] + 1);
    }
  }
  const spans = [];
  found.forEach((isFound, at) => {
    if (isFound && found[at - 1]) spans.at(-1)[1]++;
    else if (isFound) spans.push([at, at + 1]);
  });
  return spans;
}

function highlight(element, terms) {
  for (const node of [...element.childNodes]) {
    if (node.nodeType !== Node.TEXT_NODE) highlight(node, terms);
    else if (terms.some((term) => folded(node.data).includes(term))) {
      node.replaceWith(html("span", {}, marked(node.data, matches(node.data, terms), "mark")));
    }
  }
  return element;
}

// The words around a match that the row's line would not show, such as one in its answer.
function excerpt(row, terms) {
  const shown = folded([row.question || row.id, ...row.tags].join("\n"));
  const term = terms.find((each) => !shown.includes(each));
  const text = term && textsOf(row).find((each) => folded(each).includes(term));
  if (!text) return "";
  const [[start, end] = [0, 0]] = matches(text, [term]);
  const characters = [...text];
  const around = characters.slice(Math.max(0, start - EXCERPT), end + EXCERPT).join("");
  return `${start > EXCERPT ? "…" : ""}${around}${end + EXCERPT < characters.length ? "…" : ""}`;
}
