// Each metric's card gets its distribution and its history.

const WIDTH = 240;
const HEIGHT = 44;
const BINS = 10;

const chart = (label, ...marks) =>
  svg("svg", { viewBox: `0 -4 ${WIDTH} ${HEIGHT + 8}`, role: "img", "aria-label": label }, marks);
const caption = (...parts) => html("figcaption", {}, parts.map((part) => html("span", {}, part)));

function histogram(metric, column) {
  const [low, high] = metric.scale;
  const step = (high - low || 1) / BINS;
  const counts = { before: Array(BINS).fill(0), after: Array(BINS).fill(0) };
  for (const row of rows.filter(({ marks }) => !marks.includes("removed"))) {
    for (const side in counts) {
      const value = row[side][column];
      if (value != null) counts[side][Math.max(0, Math.min(BINS - 1, Math.floor((value - low) / step + 1e-9)))]++;
    }
  }
  const sides = counts.before.some(Boolean) ? ["before", "after"] : ["after"];
  const tallest = Math.max(1, ...counts.before, ...counts.after);
  const width = (WIDTH / BINS - 4) / sides.length;
  const bars = sides.map((side, place) =>
    counts[side].map((count, bin) => {
      const height = count && Math.max(2, (count / tallest) * HEIGHT);
      const x = (bin * WIDTH) / BINS + 2 + place * width;
      const range = `${score(low + bin * step)} to ${score(low + (bin + 1) * step)}`;
      const tip = svg("title", {}, `${count} rows from ${range}${side === "before" ? " on the baseline" : ""}`);
      return svg("rect", { class: side, x, y: HEIGHT - height, width, height }, tip);
    }),
  );
  const legend = sides.map((side) => html("i", { class: side }, side === "before" ? "baseline" : "this run"));
  const axis = svg("path", { class: "axis", d: `M0 ${HEIGHT}H${WIDTH}` });
  const picture = chart("Rows by score", axis, bars);
  return html("figure", { class: "histogram" }, picture, caption(String(+low.toFixed(2)), legend, String(+high.toFixed(2))));
}

function historyChart(metric) {
  const points = metric.means.map((mean, at) => ({ mean, at })).filter(({ mean }) => mean != null);
  if (points.length < 2) return null;
  const means = points.map(({ mean }) => mean);
  const [low, high] = [Math.min(...means), Math.max(...means)];
  // At least a fifth of the scale, so that noise does not look like a cliff.
  const reach = Math.max(high - low, (metric.scale[1] - metric.scale[0] || 1) / 5);
  for (const point of points) {
    point.x = 4 + (point.at / (metric.means.length - 1)) * (WIDTH - 8);
    point.y = HEIGHT * (0.5 - (point.mean - (low + high) / 2) / reach);
  }
  const line = svg("polyline", { points: points.map(({ x, y }) => `${x},${y}`).join(" ") });
  const dots = points.map(({ x, y, mean, at }) =>
    svg("circle", { cx: x, cy: y, r: 3 }, svg("title", {}, `${score(mean)} over all rows of ${runs[at].commit} ${runs[at].date}`)),
  );
  const label = `Mean over ${points.length} runs`;
  // The caption has no figures: these means are of all rows, and would compete with the card's, of the rows compared.
  const { date } = runs[points[0].at];
  return html("figure", { class: "history" }, chart(label, line, dots), caption(`${points.length} runs`, date && `since ${date}`));
}

document.querySelectorAll("#metrics article").forEach((card, column) => {
  fill(card, {}, [histogram(metrics[column], column), historyChart(metrics[column])]);
});
