"use strict";
// The result's text reaches the page only as text nodes and attribute values, through these two functions.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const { metrics, runs, groups, rows } = JSON.parse(document.getElementById("index").textContent);
rows.forEach((row, at) => (row.at = at));

// Python wrote the rest of the page, so round as it does: the exact value, with ties to the even digit.
const TWO_DECIMALS = new Intl.NumberFormat("en", {
  minimumFractionDigits: 2, maximumFractionDigits: 2, roundingMode: "halfEven", signDisplay: "negative", useGrouping: false,
});
const score = (value) => (value == null ? "–" : TWO_DECIMALS.format(value.toFixed(30)).replace("-", "−"));
const number = (amount) => amount.toLocaleString("en");
const soft = (...text) => html("span", { class: "soft" }, text);
// A name that may wrap after an underscore.
const breakable = (name) => name.split(/(?<=_)/).map((part) => [part, html("wbr", {})]);

// The text with each [start, end] of `spans` in an element. They are in order, and count code points as Python does.
function marked(text, spans, tag) {
  const characters = [...text];
  const slice = (start, end) => characters.slice(start, end).join("");
  const parts = spans.map(([start, end], at) => [slice(spans[at - 1]?.[1], start), html(tag, {}, slice(start, end))]);
  return [parts, slice(spans.at(-1)?.[1])];
}
