"use strict";
// Text from runs is only ever added as text nodes, so none of it can become markup.

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

// The address holds every choice, as #section?name=value. Controls change only the address,
// and `views` draw the page from it, so a link, Back and a reload all show the same.

const views = [];
let drawn = null;

function address() {
  const [, section, query] = location.hash.match(/^#?([^?]*)\??(.*)$/);
  return { section, choices: new URLSearchParams(query) };
}

function link(section, changes = {}, choices = address().choices) {
  for (const [name, value] of Object.entries(changes)) {
    if (value) choices.set(name, value);
    else choices.delete(name);
  }
  return `#${section}${String(choices) && "?"}${choices}`;
}

function nameOfPlace(node) {
  const place = node.closest(".part, section");
  return place.dataset.part ?? place.id;
}

function choose(control, changes, replace = false) {
  const section = nameOfPlace(control);
  if (!replace) remember();
  history[replace ? "replaceState" : "pushState"]({ y: scrollY }, "", link(section, changes));
  draw();
}

function draw() {
  if (drawn === location.hash) return;
  drawn = location.hash;
  views.forEach((view) => view(address().choices));
  for (const part of document.querySelectorAll("[data-part]")) part.id = part.closest("[hidden]") ? "" : part.dataset.part;
  for (const anchor of document.querySelectorAll("nav a, a.anchor")) anchor.href = link(anchor.hash.slice(1).split("?")[0]);
}

// The keyboard goes on from the place that an address leads to.
function goToSection() {
  draw();
  const place = document.getElementById(address().section);
  place?.scrollIntoView();
  place?.focus({ preventScroll: true });
}

// Back and a reload return to the place, and to the link or control, at which a view was left.
const controls = () => [...document.querySelectorAll("a, button, select, input, summary")];

function remember(control = document.activeElement) {
  history.replaceState({ y: scrollY, focus: controls().indexOf(control) }, "");
}

function restore() {
  if (!history.state) return goToSection();
  draw();
  controls()[history.state.focus]?.focus({ preventScroll: true });
  scrollTo(0, history.state.y);
}

function follow(hash, anchor) {
  remember(anchor);
  // The choices of other sections stay as they are.
  const [, section, query] = hash.match(/^#([^?]*)\??(.*)$/);
  const own = new URLSearchParams(query);
  const others = [...address().choices].filter(([name]) => name.includes(".") && !own.has(name));
  history.pushState(null, "", link(section, Object.fromEntries(others), own));
  goToSection();
}

history.scrollRestoration = "manual";
addEventListener("popstate", restore);
addEventListener("DOMContentLoaded", restore);
addEventListener("beforeunload", () => remember());
addEventListener("click", (event) => {
  const anchor = event.target.closest("a[href^='#']");
  if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  menu.ariaExpanded = false;
  follow(anchor.hash, anchor);
});

// On a narrow screen, the menu is folded behind this button.
const menu = document.querySelector("nav button");
menu.onclick = () => (menu.ariaExpanded = menu.ariaExpanded !== "true");

for (const place of document.querySelectorAll("section, .part")) place.tabIndex = -1;
for (const heading of document.querySelectorAll("h1, h2, h3")) {
  heading.append(Object.assign(element("a", "anchor"), { href: `#${nameOfPlace(heading)}`, ariaLabel: "Link to this heading" }));
}

// Tabs: a few panels get a button each, and many get a list.

const MOST_BUTTONS = 8;

function setUpTabs(tabs) {
  const panels = [...tabs.children];
  const { key, name } = tabs.dataset;
  const pick = (index) => choose(tabs, { [key]: panels[index].dataset.id });
  const list = element("select", "", ...panels.map((panel) => new Option(panel.dataset.title)));
  Object.assign(list, { ariaLabel: name, onchange: () => pick(list.selectedIndex) });
  const buttons = panels.map((panel, index) =>
    Object.assign(element("button", "", panel.dataset.title), { onclick: () => pick(index) }),
  );
  const bar = element("div", "tab-bar", element("span", "tab-name", name), ...(panels.length > MOST_BUTTONS ? [list] : buttons));
  bar.hidden = panels.length < 2 && name !== "Task";
  if (tabs.querySelector(":scope > .panel > .scroll > .wide")) Object.assign(bar, { hidden: false }).append(intervalSwitch(tabs));
  tabs.prepend(bar);
  tabs.classList.add("ready");
  views.push((choices) => {
    const chosen = Math.max(0, panels.findIndex((panel) => panel.dataset.id === choices.get(key)));
    panels.forEach((panel, index) => (panel.hidden = index !== chosen));
    buttons.forEach((button, index) => (button.ariaPressed = index === chosen));
    list.selectedIndex = chosen;
  });
}

function intervalSwitch(tabs) {
  const box = Object.assign(element("input"), { type: "checkbox", autocomplete: "off" });
  box.onchange = () => choose(tabs, { intervals: box.checked && "1" });
  views.push((choices) => tabs.classList.toggle("with-intervals", (box.checked = choices.has("intervals"))));
  return element("label", "", box, " Show confidence intervals");
}

// Sorting: the first click puts the best first. Undefined figures are always last.

const collator = new Intl.Collator("en", { numeric: true });

function setUpSorting(table) {
  const key = `${nameOfPlace(table)}.sort`;
  const [headings, rows] = [[...table.tHead.rows[0].cells], [...table.tBodies[0].rows]];
  const nameOf = (heading, rising) => `${heading.textContent} ${rising ? "up" : "down"}`;
  for (const heading of headings) {
    heading.append(element("button", "", ...heading.childNodes));
    heading.onclick = () => {
      const { ariaSort } = heading;
      const rising = ariaSort ? ariaSort === "descending" : heading.matches(".name, .lower, .rising");
      choose(table, { [key]: nameOf(heading, rising) });
    };
  }
  let shown = null;
  views.push((choices) => {
    if (shown === choices.get(key)) return;
    shown = choices.get(key);
    const rising = shown?.endsWith(" up");
    const heading = headings.find((cell) => nameOf(cell, rising) === shown);
    headings.forEach((cell) => (cell.ariaSort = cell !== heading ? null : rising ? "ascending" : "descending"));
    const [box, y] = [table.parentElement, scrollY];
    const { scrollLeft, scrollTop } = box;
    table.tBodies[0].append(...(heading ? [...rows].sort(order(heading, rising)) : rows));
    box.scrollTo(scrollLeft, scrollTop);
    scrollTo(0, y);
  });
}

function order(heading, rising) {
  const byName = heading.classList.contains("name");
  const keyOf = (cell) => (byName ? cell.textContent : cell?.dataset.value);
  return (first, second) => {
    const [a, b] = [first, second].map((row) => keyOf(row.cells[heading.cellIndex]));
    if (a === undefined || b === undefined) return (a === undefined) - (b === undefined);
    return (byName ? collator.compare(a, b) : a - b) * (rising ? 1 : -1);
  };
}

// Many systems hide scroll bars, so a table that is cut off says so.
function hintAtOverflow(box) {
  const hint = element("div", "overflow");
  box.before(hint);
  const update = () => {
    const beyond = { "rows ↓": box.scrollHeight - box.clientHeight, "columns →": box.scrollWidth - box.clientWidth };
    const more = Object.keys(beyond).filter((way) => beyond[way] > 1);
    hint.textContent = more.length ? `Scroll the table for more ${more.join(" and ")}` : "";
    box.tabIndex = more.length ? 0 : -1;
  };
  const observer = new ResizeObserver(() => requestAnimationFrame(update));
  [box, box.firstElementChild].forEach((node) => observer.observe(node));
}

document.querySelectorAll(".tabs").forEach(setUpTabs);
document.querySelectorAll("table.sortable").forEach(setUpSorting);
document.querySelectorAll(".scroll").forEach(hintAtOverflow);
