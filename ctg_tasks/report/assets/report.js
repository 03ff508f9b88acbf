"use strict";
// Text from runs is only ever set as textContent, so none of it can become markup.

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

// Tabs: a few panels get a button each, and many get a list.

const MOST_BUTTONS = 8;

function setUpTabs(tabs) {
  const panels = [...tabs.children];
  const bar = element("div", "tab-bar", element("span", "tab-name", tabs.dataset.name));
  const buttons = [];
  const show = (chosen) => {
    panels.forEach((panel, index) => (panel.hidden = index !== chosen));
    buttons.forEach((button, index) => button.setAttribute("aria-pressed", index === chosen));
  };
  if (panels.length > MOST_BUTTONS) {
    const list = element("select", "", ...panels.map((panel) => new Option(panel.dataset.title)));
    list.setAttribute("aria-label", tabs.dataset.name);
    list.addEventListener("change", () => show(list.selectedIndex));
    bar.append(list);
  } else {
    panels.forEach((panel, index) => {
      const button = element("button", "", panel.dataset.title);
      button.addEventListener("click", () => show(index));
      buttons.push(button);
    });
    bar.append(...buttons);
  }
  if (tabs.querySelector(":scope > .panel > .scroll > .wide")) bar.append(intervalSwitch(tabs));
  tabs.prepend(bar);
  tabs.classList.add("ready");
  show(0);
}

function intervalSwitch(tabs) {
  const box = Object.assign(element("input"), { type: "checkbox" });
  box.addEventListener("change", () => tabs.classList.toggle("with-intervals", box.checked));
  return element("label", "", box, " intervals");
}

// Sorting: the first click puts the best first. Undefined figures are always last.

const collator = new Intl.Collator("en", { numeric: true });

function sortBy(table, heading) {
  const byName = heading.classList.contains("name");
  const current = heading.getAttribute("aria-sort");
  const rising = current ? current === "descending" : heading.matches(".name, .lower, .rising");
  const keyOf = (row) => {
    const cell = row.cells[heading.cellIndex];
    return byName ? cell.textContent : cell?.dataset.value;
  };
  const rows = [...table.tBodies[0].rows].sort((first, second) => {
    const [a, b] = [keyOf(first), keyOf(second)];
    if (a === undefined || b === undefined) return (a === undefined) - (b === undefined);
    return (byName ? collator.compare(a, b) : a - b) * (rising ? 1 : -1);
  });
  table.tBodies[0].append(...rows);
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", rising ? "ascending" : "descending");
}

function setUpSorting(table) {
  for (const heading of table.tHead.rows[0].querySelectorAll("th")) {
    heading.append(element("button", "", ...heading.childNodes));
    heading.addEventListener("click", () => sortBy(table, heading));
  }
}

// Many systems hide scroll bars, so a table that is cut off says so.
function hintAtOverflow(box) {
  const hint = element("div", "overflow");
  box.before(hint);
  const update = () => {
    const beyond = { "rows ↓": box.scrollHeight - box.clientHeight, "columns →": box.scrollWidth - box.clientWidth };
    const more = Object.keys(beyond).filter((way) => beyond[way] > 1);
    hint.textContent = more.length ? `Scroll the table for more ${more.join(" and ")}` : "";
  };
  const observer = new ResizeObserver(() => requestAnimationFrame(update));
  [box, box.firstElementChild].forEach((node) => observer.observe(node));
}

// The browser of failures.

const PAGE_SIZE = 20;

function piece([role, text]) {
  if (role === "text") return text;
  if (role === "mark") return element("mark", "", text);
  if (role !== "number") return element("span", role, text);
  // Drawn by the style sheet, so that a copied response holds no numbers.
  const number = element("span", "number");
  number.dataset.number = text;
  return number;
}

function card({ run, failure }) {
  const row = (name, ...content) => [element("dt", "", name), element("dd", name, ...content)];
  const flags = failure.flags.map((flag) => element("span", "badge", flag));
  const about = [element("bdi", "model", run.model), element("bdi", "task", run.task)];
  const details = element(
    "dl",
    "",
    ...row("prompt", failure.prompt),
    ...row("response", ...failure.response.map(piece)),
    ...row("reason", failure.reason),
  );
  if (!failure.numbered) {
    const why = "Sentences are not numbered: this version reads the response otherwise than the run did.";
    details.append(...row("note", why));
  }
  const header = element("header", "", ...about, ...flags, element("bdi", "id", failure.id));
  return element("article", "failure", header, details);
}

function searchableText(failure) {
  const written = failure.response.filter(([role]) => role !== "number" && role !== "gap");
  const response = written.map(([, text]) => text).join("");
  return [failure.id, failure.prompt, response, failure.reason, ...failure.flags].join("\n").toLowerCase();
}

function summary(runs, sampled, matching) {
  const format = (number) => number.toLocaleString("en");
  const counted = runs.map((run) => run.counts).filter(Boolean);
  const sum = (name) => format(counted.reduce((total, counts) => total + counts[name], 0));
  const parts = [];
  if (counted.length) {
    parts.push(`${sum("total")} of ${sum("judged")} prompts failed.`);
    parts.push(`This page holds ${format(sampled)} of them.`);
    if (matching !== null) parts.push(`Matching the text: ${format(matching)} of those.`);
  }
  const lacking = runs.length - counted.length;
  if (lacking) parts.push(`Runs without samples, which are not counted: ${lacking}.`);
  return parts.join(" ") || "This model was not run on this task.";
}

function setUpFailures() {
  const [data, model, task, text, count, list, more] = [
    "data", "model", "task", "text", "count", "list", "more",
  ].map((name) => document.getElementById(`failure-${name}`));
  const records = JSON.parse(data.textContent);
  const runs = records.map((record) => record.run);
  // Runs take turns, so that the first page is not all of one.
  const all = records
    .flatMap(({ run, failures }) => failures.map((failure, turn) => ({ run, failure, turn })))
    .sort((first, second) => first.turn - second.turn);
  for (const [row, name] of new Map(runs.map((run) => [run.row, run.model]))) {
    model.add(new Option(name, row));
  }
  for (const name of [...new Set(runs.map((run) => run.task))].sort()) {
    task.add(new Option(name, name));
  }

  let matching = [];
  const showMore = () => {
    const shown = list.children.length;
    list.append(...matching.slice(shown, shown + PAGE_SIZE).map(card));
    more.hidden = list.children.length === matching.length;
  };
  const filter = () => {
    const chosen = (run) => ["", String(run.row)].includes(model.value) && ["", run.task].includes(task.value);
    const wanted = text.value.trim().toLowerCase();
    const sampled = all.filter((each) => chosen(each.run));
    matching = sampled.filter((each) => !wanted || (each.text ??= searchableText(each.failure)).includes(wanted));
    count.textContent = summary(runs.filter(chosen), sampled.length, wanted ? matching.length : null);
    list.replaceChildren();
    showMore();
  };
  for (const control of [model, task, text]) control.addEventListener("input", filter);
  more.addEventListener("click", showMore);
  filter();
}

document.querySelectorAll(".tabs").forEach(setUpTabs);
document.querySelectorAll("table.sortable").forEach(setUpSorting);
document.querySelectorAll(".scroll").forEach(hintAtOverflow);
setUpFailures();
