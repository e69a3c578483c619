// Chooses the inspector's page from the URL's fragment, which never reaches the server or its logs.

import { call, get, segment } from "./api.js";
import { tokenChart, topicMap } from "./charts.js";
import { counted, el, empty, number } from "./dom.js";
import { TABS } from "./tabs.js";

const [main, list, find, problem] = ["main", "users", "find", "problem"].map((id) => document.getElementById(id));
const place = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const link = (changes) => `#${new URLSearchParams(Object.entries({ ...place(), ...changes }).filter(([, value]) => value != null))}`;
let drawing = 0;

async function drawUsers() {
  const prefix = find.value;
  // A key for one user cannot list the others; that user's name can still be typed.
  const reply = await get("v1/users", { prefix, limit: 200 }).catch((error) => {
    if (error.status !== 403) throw error;
    return { users: prefix ? [{ user: prefix }] : [] };
  });
  if (prefix !== find.value) return [];
  const item = ({ user, events }) => {
    const attributes = { href: `#${new URLSearchParams({ user })}`, "aria-current": user === place().user && "page" };
    return el("li", {}, el("a", attributes, el("span", {}, user), events != null && el("small", {}, number(events))));
  };
  list.replaceChildren(...reply.users.map(item), ...(reply.next ? [el("li", { class: "quiet" }, "Type to find the others.")] : []));
  return reply.users;
}

async function loadPage({ user, topic, before, after }) {
  const path = `v1/users/${segment(user)}`;
  const [sizes, { versions }] = await Promise.all([get(path), get(`${path}/versions`)]);
  const current = versions.length ? await get(`${path}/versions/${versions[0].version}`) : null;
  const afterRun = async () => {
    const busy = async () => (await get(`${path}/runs`)).runs.some(({ state }) => state === "queued" || state === "running");
    main.setAttribute("aria-busy", "true");
    for (let tries = 0; tries < 40 && (await busy()); tries++) await new Promise((resolve) => setTimeout(resolve, 250));
    await draw();
  };
  return { user, path, sizes, versions, current, link, afterRun, redraw: draw, topic: +topic, before: +before, after: +after };
}

function header(page) {
  const compress = async () => {
    await call("POST", `${page.path}/compress`, {});
    await page.afterRun();
  };
  const erase = async () => {
    if (!confirm(`Erase ${page.user}, with all their events and versions? This cannot be undone.`)) return;
    await call("DELETE", page.path);
    location.hash = "";
  };
  const buttons = [el("button", { onclick: compress }, "Compress now"), el("button", { class: "danger", onclick: erase }, "Erase user")];
  return el("header", {}, el("h1", { dir: "auto" }, page.user), el("div", { class: "buttons" }, buttons));
}

function figures({ sizes, current }) {
  const figure = (name, value, detail) => el("div", { class: "card" }, el("dt", {}, name), el("dd", {}, value, el("small", {}, detail)));
  const cut = current?.source_tokens ? `${Math.max(0, Math.round(100 - (100 * current.tokens) / current.source_tokens))}%` : "–";
  return el(
    "dl",
    { class: "figures" },
    figure("History", number(sizes.source_tokens), `tokens, in ${counted(sizes.events, "event")}`),
    figure("Memory", current ? number(current.tokens) : "–", `tokens, of a budget of ${number(sizes.target_tokens)}`),
    figure("Cut", cut, current ? `leaving ${counted(current.note_count, "note")}` : "no version yet"),
    figure("Version", current?.version ?? "–", `${counted(sizes.new_events, "event")} since`),
  );
}

function charts({ current, versions, topic }) {
  const width = (main.clientWidth > 800 ? (main.clientWidth - 60) / 2 : main.clientWidth - 32) - 32;
  const map = current.topics.length
    ? topicMap(current.topics, width, topic, (id) => link({ topic: id, tab: null }))
    : empty("No events are alike enough to make a topic.");
  const legend = ["history", "memory", "budget"].map((name) => el("span", { class: `key ${name}` }, name));
  return el(
    "div",
    { class: "columns" },
    el("section", { class: "card" }, el("h2", {}, "Topics"), map),
    el("section", { class: "card" }, el("h2", {}, "Tokens"), tokenChart(versions.toReversed(), width), el("p", { class: "legend" }, legend)),
  );
}

async function userPage(where) {
  const page = await loadPage(where);
  const tab = Object.hasOwn(TABS, where.tab) ? where.tab : "notes";
  const tabs = Object.keys(TABS).map((name) => el("a", { href: link({ tab: name }), "aria-current": name === tab && "page" }, name));
  const body = el("div", { id: tab }, await TABS[tab](page));
  return el("div", {}, header(page), figures(page), page.current && charts(page), el("div", { class: "tabs" }, tabs), body);
}

async function draw() {
  const turn = ++drawing;
  problem.hidden = true;
  const users = await drawUsers();
  const user = place().user ?? users[0]?.user;
  if (user && !place().user) return location.replace(link({ user }));
  const hint = ["No users to show. Try ", el("code", {}, "memfold import examples/chat.jsonl"), "."];
  const content = user ? await userPage(place()) : empty(hint);
  if (turn !== drawing) return;
  main.replaceChildren(content);
  main.removeAttribute("aria-busy");
}

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  main.removeAttribute("aria-busy");
  Object.assign(problem, { textContent: event.reason.message, hidden: false });
});
addEventListener("hashchange", draw);
find.addEventListener("input", drawUsers);
draw();
