// Loads and builds one user's page.

import { addressOf, place } from "./address.js";
import { call, segment } from "./api.js";
import { forget, forgetIfChanged } from "./cache.js";
import { el, empty, showRefusal } from "./dom.js";
import { eventsTab } from "./events-tab.js";
import { checkRun } from "./following.js";
import { memoryTab } from "./memory-tab.js";
import { showNotice } from "./messages.js";
import { overview } from "./overview.js";
import { recallTab } from "./recall-tab.js";
import { runsTab } from "./runs-tab.js";
import { versionsTab } from "./versions-tab.js";

const TABS = { memory: memoryTab, events: eventsTab, versions: versionsTab, runs: runsTab, recall: recallTab };
// The summary is a small read, so a server that takes this long over it is reported as silent.
const SUMMARY_SECONDS = 20;

// What every part of the page is given. `isWanted` turns false once a later drawing has begun.
function pageOf(where, path, summary, { redraw, isWanted }) {
  const { user } = where;
  const linkTo = (fields) => addressOf({ user, ...fields });
  const isShown = () => place().user === user;
  const changed = (notice) => {
    if (isShown()) showNotice(notice);
    forget();
    redraw();
  };
  const submit = (event) => {
    event.preventDefault();
    const address = linkTo({ tab: where.tab, ...Object.fromEntries(new FormData(event.target)) });
    forget();
    if (address === location.hash) redraw();
    else location.hash = address;
  };
  return { user, place: where, path, summary, linkTo, isShown, isWanted, redraw, changed, submit };
}

async function summaryAt(path) {
  try {
    return await call("GET", `${path}/summary`, undefined, SUMMARY_SECONDS);
  } catch (error) {
    if (error.status !== 404) throw error;
    return null;
  }
}

export async function userPage(where, drawing) {
  const path = `v1/users/${segment(where.user)}`;
  const summary = await summaryAt(path);
  forgetIfChanged(summary);
  if (!summary) return el("div", { class: "missing" }, el("h1", {}, "No such user"), empty("This user was erased, or has never sent an event."));
  const page = pageOf(where, path, summary, drawing);
  const tab = Object.hasOwn(TABS, where.tab) ? where.tab : "memory";
  const [top, panel] = await Promise.all([overview(page), TABS[tab](page).catch(showRefusal)]);
  if (page.isWanted()) await checkRun(page);
  const link = (name) => el("a", { href: page.linkTo({ tab: name }), "aria-current": name === tab && "page" }, name[0].toUpperCase() + name.slice(1));
  const tabs = el("nav", { class: "tabs", "aria-label": "Tabs" }, Object.keys(TABS).map(link));
  return el("div", { "data-key": where.user }, top, tabs, el("div", { id: tab, class: "panel", "data-key": tab }, panel));
}
