// Draws the place that the address names, and draws it again every few seconds. That one loop follows runs and new
// events, and recovers from a failure.

import { addressOf, place, rememberScroll, restoreScroll } from "./address.js";
import { get } from "./api.js";
import { forget, remembered } from "./cache.js";
import { el, empty, showRefusal } from "./dom.js";
import { clearNotice, showNotice, showProblem } from "./messages.js";
import { closeAll } from "./opened.js";
import { patch } from "./patch.js";
import { failureOf } from "./question.js";
import { userPage } from "./user-page.js";
import { drawUsers, find } from "./users.js";

const PAUSE_MILLISECONDS = 2000;
const main = document.getElementById("main");
let [turn, timer, shownUser, shownAddress] = [0, null, null, null];

async function content(drawing) {
  const where = place();
  const me = await remembered("me", Infinity, () => get("v1/me"));
  if (where.user && (!me.user || me.user === where.user)) {
    const [page] = await Promise.all([userPage(where, drawing), drawUsers(me.user)]);
    return page;
  }
  const [first] = await drawUsers(me.user);
  if (!first) return empty("There are no users to show. Try ", el("code", {}, "memfold import examples/chat.jsonl"), ".");
  if (drawing.isWanted()) location.replace(addressOf({ user: first.user }));
  return empty("Loading…");
}

function show(page) {
  patch(main, page);
  if (shownAddress !== location.hash) restoreScroll(scrollY);
  shownAddress = location.hash;
  showProblem(null);
}

function showFailure(error) {
  forget();
  showProblem(`${error.message} The page may be out of date, and keeps trying.`);
  if (shownAddress === location.hash) return;
  // What is on the page belongs to another address.
  shownAddress = null;
  const sameTab = main.querySelector(".panel")?.id === (place().tab ?? "memory");
  patch((sameTab && main.querySelector(".results")) || main, empty("This cannot be loaded yet."));
}

async function draw() {
  clearTimeout(timer);
  const [own, address] = [++turn, location.hash];
  const isWanted = () => own === turn && address === location.hash;
  try {
    const page = await content({ redraw: draw, isWanted }).catch(showRefusal);
    if (isWanted()) show(page);
  } catch (error) {
    if (isWanted()) showFailure(error);
  }
  if (own !== turn) return;
  main.ariaBusy = null;
  timer = setTimeout(() => document.hidden || draw(), PAUSE_MILLISECONDS);
}

function navigate() {
  const { user } = place();
  if (user !== shownUser) {
    [shownUser, shownAddress] = [user, null];
    closeAll();
    clearNotice();
    patch(main, empty("Loading…"));
  }
  main.ariaBusy = "true";
  draw();
}

document.getElementById("skip").onclick = (event) => {
  event.preventDefault();
  (main.querySelector(".tabs [aria-current]") ?? main).focus();
};
// An action that fails outside a question ends here.
addEventListener("unhandledrejection", ({ reason }) => showNotice(failureOf(reason), "failed"));
addEventListener("scrollend", () => shownAddress === location.hash && rememberScroll());
addEventListener("hashchange", navigate);
document.addEventListener("visibilitychange", () => document.hidden || draw());
find.addEventListener("input", draw);
navigate();
