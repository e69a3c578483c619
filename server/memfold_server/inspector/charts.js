// The topic map and the token chart.

import { hue, svg } from "./dom.js";
import { counted, moment, number } from "./format.js";

// Starts each bubble at its topic's place on the map, then moves the bubbles until none overlap.
function settle(topics, width, height) {
  const total = topics.reduce((sum, topic) => sum + topic.tokens, 0);
  const bubbles = topics.map((topic, at) => ({
    topic,
    r: Math.min(height / 2.4, Math.max(topics.length > 12 ? 25 : 31, Math.sqrt((topic.tokens / total) * width * height * 0.17))),
    x: width * (0.5 + 0.4 * topic.x) + at * 0.01,
    y: height * (0.5 + 0.4 * topic.y) + (at % 3) * 0.01,
  }));
  for (let step = 0; step < 400; step++) {
    for (const a of bubbles) {
      for (const b of bubbles) {
        const distance = Math.hypot(a.x - b.x, a.y - b.y);
        const push = (a.r + b.r + 4 - distance) / (2 * distance);
        if (a === b || push <= 0) continue;
        const [dx, dy] = [(a.x - b.x) * push, (a.y - b.y) * push];
        [a.x, a.y, b.x, b.y] = [a.x + dx, a.y + dy, b.x - dx, b.y - dy];
      }
      const pull = step < 300 ? 0.004 : 0;
      a.x = Math.min(width - a.r - 1, Math.max(a.r + 1, a.x + (width / 2 - a.x) * pull));
      a.y = Math.min(height - a.r - 1, Math.max(a.r + 1, a.y + (height / 2 - a.y) * pull));
    }
  }
  return bubbles;
}

function bubbleLabel({ topic, r, x, y }) {
  const room = Math.floor(r / 3.6);
  const words = topic.label.split(", ").slice(0, r > 36 ? 3 : r > 30 ? 2 : 1);
  return words.map((word, at) =>
    svg("text", { x, y: y + 4 + 13 * (at - (words.length - 1) / 2) }, word.length > room ? `${word.slice(0, room - 1)}…` : word),
  );
}

export function topicMap(topics, width, chosen, linkTo) {
  const height = topics.length <= 12 ? 230 : width < 420 ? 380 : 280;
  const bubbles = settle(topics, width, height).map((bubble) => {
    const { topic, r, x, y } = bubble;
    const dimmed = chosen && chosen !== topic.id ? "dimmed" : "";
    return svg(
      "a",
      { href: linkTo(chosen === topic.id ? null : topic.id), class: `bubble ${hue(topic.id)} ${dimmed}` },
      svg("title", {}, `${topic.label}: ${counted(topic.note_count, "note")}, ${counted(topic.tokens, "token")}`),
      svg("circle", { cx: x, cy: y, r }),
      bubbleLabel(bubble),
    );
  });
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "Topics" }, bubbles);
}

function roundStep(most) {
  const power = 10 ** Math.floor(Math.log10(most / 4));
  return Math.max(1, [1, 2, 5, 10].map((step) => step * power).find((step) => most / step <= 5));
}

export function tokenChart(oldestFirst, width) {
  const [height, left, right, top, bottom] = [206, 52, width - 14, 10, 182];
  const most = Math.max(4, ...oldestFirst.flatMap((version) => [version.source_tokens, version.budget]));
  const step = roundStep(most);
  const ticks = Array.from({ length: Math.ceil(most / step) + 1 }, (_, at) => at * step);
  const last = oldestFirst.length - 1;
  const x = (at) => (last ? left + 8 + ((right - left - 8) * at) / last : (left + right) / 2);
  const y = (tokens) => bottom - ((bottom - top) * tokens) / ticks.at(-1);
  const series = (field, name) => {
    const points = oldestFirst.map((version, at) => `${x(at)},${y(version[field])}`);
    const drawn = last ? points : [left, right].map((end) => `${end},${y(oldestFirst[0][field])}`);
    const dots = oldestFirst.map((version, at) =>
      svg(
        "circle",
        { cx: x(at), cy: y(version[field]), r: last > 30 ? 1.5 : 3 },
        svg("title", {}, `Version ${version.version}, ${moment(version.created)}: ${number(version[field])}`),
      ),
    );
    return svg("g", { class: `series ${name}` }, svg("polyline", { points: drawn.join(" ") }), name !== "budget" && dots);
  };
  const every = Math.ceil((last + 1) / Math.floor(width / 60));
  return svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Tokens of the history and the memory, by version" },
    ticks.map((tick) => [
      svg("line", { class: "grid", x1: left, x2: right, y1: y(tick), y2: y(tick) }),
      svg("text", { class: "tick end", x: left - 8, y: y(tick) + 4 }, number(tick)),
    ]),
    oldestFirst.map((version, at) => (last - at) % every === 0 && svg("text", { class: "tick", x: x(at), y: height - 4 }, `v${version.version}`)),
    [series("source_tokens", "history"), series("tokens", "memory"), series("budget", "budget")],
  );
}
