
// The browser of failures.

const PAGE_SIZE = 20;
const FILTERS = ["model", "task", "cause", "text"];
const FLAG_NAMES = { multi_sentence: "several sentences", echo: "repeats the prompt" };

function piece([marked, text]) {
  const role = marked.replace("!", "");
  // A number is drawn by the style sheet, so that a copied response holds none.
  const node = element(role === "mark" ? "mark" : "span", role, role === "number" ? "" : text);
  if (role === "number") node.dataset.number = text;
  node.classList.toggle("asked", role !== marked);
  return node;
}

function card({ run, failure }) {
  const row = (name, ...content) => [element("dt", "", name), element("dd", name.toLowerCase(), ...content)];
  const flags = failure.flags.map((flag) => element("span", "badge", FLAG_NAMES[flag] ?? flag.replace("_", " ")));
  const [model, own] = [element("bdi", "model", run.model), element("a", "id", "Link")];
  const { task } = run;
  own.href = link("failures", { model: run.model, task, card: failure.id }, new URLSearchParams());
  const details = element("dl", "", ...row("Prompt", failure.prompt), ...row("Response", ...failure.response.map(piece)));
  details.querySelector(".response").tabIndex = 0;
  const removed = failure.removed.map(([text, why]) => element("div", "", element("q", "", text), `, as ${why}`));
  if (removed.length) details.append(...row("Removed", ...removed));
  if (!failure.numbered) {
    details.append(...row("Note", "Sentences are not numbered: this version reads the response otherwise than the run did."));
  }
  const doubt = `The parser may be wrong: it accepts only ${Math.round(100 * failure.ceiling)}% of correct sentences with this relation.`;
  const article = element(
    "article",
    "failure",
    element("p", "reason", failure.reason),
    element("header", "", model, element("bdi", "task", run.title), ...flags, own),
    ...("ceiling" in failure ? [element("p", "warning", doubt)] : []),
    details,
  );
  article.style.borderLeftColor = run.colour;
  article.dataset.id = failure.id;
  return Object.assign(article, { tabIndex: -1 });
}

function showDecidingPart(article) {
  const box = article.querySelector(".response");
  const part = box.querySelector(".asked") ?? box.querySelector("mark") ?? box.querySelector(".number");
  if (part) box.scrollTop = part.offsetTop - box.clientHeight / 3;
}

function searchableText(failure) {
  const written = failure.response.filter(([role]) => role !== "number" && role !== "gap");
  const response = written.map(([, text]) => text).join("");
  return [failure.id, failure.prompt, response, failure.reason, ...failure.flags].join("\n").toLowerCase();
}

function summary(runs, cause, sampled, matching) {
  const counted = runs.filter((run) => run.causes);
  const sum = (count) => counted.reduce((total, run) => total + count(run), 0).toLocaleString("en");
  const parts = [];
  if (counted.length) {
    const failed = sum((run) => (cause ? (run.causes[cause] ?? 0) : run.total));
    parts.push(`${failed} of ${sum((run) => run.judged)} prompts failed${cause ? " for this reason" : ""}.`);
    parts.push(`This page holds ${sampled.toLocaleString("en")} of them.`);
    if (matching !== null) parts.push(`Matching the text: ${matching.toLocaleString("en")} of those.`);
  }
  const lacking = runs.length - counted.length;
  if (lacking) parts.push(`Runs without samples, which are not counted: ${lacking}.`);
  return parts.join(" ") || "This page has no such run.";
}

function setUpFailures() {
  const part = (name) => document.getElementById(`failure-${name}`);
  const [list, more] = [part("list"), part("more")];
  const records = JSON.parse(part("data").textContent);
  const runs = records.map((record) => record.run);
  // Runs take turns, so that the first page is not all of one.
  const all = records
    .flatMap(({ run, failures }) => failures.map((failure, turn) => ({ run, failure, turn })))
    .sort((first, second) => first.turn - second.turn);
  const options = {
    model: runs.map((run) => [run.model, run.model]),
    task: runs.map((run) => [run.task, run.title]).sort(),
    cause: all.map(({ failure }) => [failure.cause, failure.cause]).sort(),
  };
  for (const [name, pairs] of Object.entries(options)) {
    new Map(pairs).forEach((title, value) => part(name).add(new Option(title, value)));
  }
  for (const name of FILTERS) {
    // Typing makes one entry in the history, and not one for each letter.
    const isTyping = () => name === "text" && address().choices.has("text");
    part(name).oninput = () => choose(list, { [name]: part(name).value, card: "", shown: "" }, isTyping());
  }
  part("all").onclick = () => choose(list, { card: "" });
  more.onclick = () => {
    const shown = list.children.length;
    choose(list, { shown: shown + PAGE_SIZE }, true);
    list.children[shown].focus();
  };

  let filtered;
  views.push((choices) => {
    const [model, task, cause, text, id] = [...FILTERS, "card"].map((name) => choices.get(name) ?? "");
    FILTERS.forEach((name) => (part(name).value = choices.get(name) ?? ""));
    const chosen = (run) => ["", run.model].includes(model) && ["", run.task].includes(task);
    const wanted = text.trim().toLowerCase();
    const sampled = all.filter(({ run, failure }) => chosen(run) && ["", failure.cause].includes(cause));
    const matching = sampled
      .filter((entry) => !wanted || (entry.text ??= searchableText(entry.failure)).includes(wanted))
      .filter(({ failure }) => ["", failure.id].includes(id));
    part("count").textContent = id
      ? matching.length ? "One failure." : "That failure is not in this page."
      : summary(runs.filter(chosen), cause, sampled.length, wanted ? matching.length : null);
    part("all").hidden = !id;
    const count = Number(choices.get("shown")) || PAGE_SIZE;
    const filters = JSON.stringify([model, task, cause, wanted, id]);
    if (filtered !== filters || count < list.children.length) list.replaceChildren();
    filtered = filters;
    const added = matching.slice(list.children.length, count).map(card);
    list.append(...added);
    added.forEach(showDecidingPart);
    more.hidden = list.children.length >= matching.length;
  });
}

setUpFailures();
