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

const { metrics, runs, rows } = JSON.parse(document.getElementById("index").textContent);

const score = (value) => (value == null ? "–" : value.toFixed(2).replace("-", "−"));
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
