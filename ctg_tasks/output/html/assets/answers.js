
// Answers: the filters, their counts over whole runs, and the list of the prompts that the page holds.

const PAGE_SIZE = 20;
const [NOT_ASKED, FIRST_KIND] = [62, 63];
const OUTCOMES = ["passed", "failed", "unsound", "cut-off", "unusable", "retried", "mended"];
const FACETS = {
  model: ({ run }) => [run.model],
  task: ({ run }) => [run.task],
  outcome: ({ kind }) => kind[0],
  reason: ({ kind }) => kind[1],
};
const FILTERS = [...Object.keys(FACETS), "against", "text", "slice", "prompt", "together"];

const part = (name) => document.getElementById(`answer-${name}`);
const thousands = (count) => count.toLocaleString("en");
const { runs, tasks } = JSON.parse(part("data").textContent);
const taskOf = new Map(tasks.map((task) => [task.task, task]));
const kindAt = (run, at) => run.kinds[run.of.charCodeAt(at) - FIRST_KIND];
const rivalOf = (run, model) => runs.find((other) => other.model === model && other.task === run.task && other.kinds);
const fits = (entry, wanted, but) =>
  Object.keys(FACETS).every((name) => name === but || !wanted[name] || FACETS[name](entry).includes(wanted[name]));

// Which of a run's prompts are in the slice, and flipped against the other model.
function promptsOf(run, { slice, against }) {
  const [task, rival] = [taskOf.get(run.task), rivalOf(run, against)];
  const inSlice = task.sets.map((set) => !slice || set.includes(slice));
  return (at) => {
    if (run.of.charCodeAt(at) === NOT_ASKED || !inSlice[task.slices[at] ?? 0]) return false;
    const theirs = rival && kindAt(rival, at);
    return !against || (theirs !== undefined && theirs[0][0] !== kindAt(run, at)[0][0]);
  };
}

const tallies = new Map();

function tally(wanted) {
  const key = JSON.stringify([wanted.slice, wanted.against]);
  const count = (run) => {
    const [has, counts] = [promptsOf(run, wanted), run.kinds.map(() => 0)];
    for (let at = 0; at < run.of.length; at++) if (has(at)) counts[run.of.charCodeAt(at) - FIRST_KIND]++;
    return run.kinds.map((kind, at) => ({ run, kind, count: counts[at] })).filter((entry) => entry.count);
  };
  if (!tallies.has(key)) tallies.set(key, runs.filter((run) => run.kinds).flatMap(count));
  return tallies.get(key);
}

const total = (wanted) => tally(wanted).reduce((sum, entry) => sum + fits(entry, wanted) * entry.count, 0);

// A list offers only the choices that have answers, and the present one.
function offer(name, counts, chosen, none) {
  if (chosen && !counts.has(chosen)) counts.set(chosen, 0);
  const titleOf = (value) => (name === "task" && runs.find((run) => run.task === value)?.title) || value;
  const pairs = [...counts].filter(([value, count]) => count || value === chosen);
  if (name === "reason") pairs.sort((first, second) => second[1] - first[1]);
  if (name === "outcome") pairs.sort((first, second) => OUTCOMES.indexOf(first[0]) - OUTCOMES.indexOf(second[0]));
  const options = pairs.map(([value, count]) => new Option(`${titleOf(value)} (${thousands(count)})`, value));
  part(name).replaceChildren(new Option(none, ""), ...options);
  part(name).value = chosen;
}

function drawFilters(wanted) {
  for (const [name, valuesOf] of Object.entries(FACETS)) {
    const counts = new Map();
    for (const entry of tally(wanted).filter((each) => fits(each, wanted, name))) {
      valuesOf(entry).forEach((value) => counts.set(value, (counts.get(value) ?? 0) + entry.count));
    }
    offer(name, counts, wanted[name], "all");
  }
  const rivals = new Set(wanted.model ? runs.map((run) => run.model) : []);
  const flips = new Map([...rivals].map((against) => [against, total({ ...wanted, against })]));
  offer("against", flips, wanted.against, wanted.model ? "no model" : "choose a model first");
  part("against").disabled = !(wanted.model || wanted.against);
  part("text").value = wanted.text;
  part("together").checked = Boolean(wanted.together);
  part("all").hidden = !(wanted.prompt || wanted.slice);
}

// Tasks take turns, and so do a prompt's answers, so that the first page is varied.
const held = tasks
  .flatMap((task) => task.prompts.map((prompt, turn) => ({ prompt, turn })))
  .flatMap(({ prompt, turn }) =>
    Object.entries(prompt.answers).map(([number, answer], at, all) => {
      const run = runs[number];
      return { prompt, answer, run, kind: kindAt(run, prompt.at), turn, round: (at + turn) % all.length };
    }),
  )
  .sort((first, second) => first.round - second.round || first.turn - second.turn);

function searchable({ prompt, answer }) {
  const turns = [answer, ...Object.values(answer.arms ?? {}).flat()];
  const written = ({ response }) => response.filter(([role]) => role !== "number" && role !== "gap").map(([, text]) => text);
  const texts = turns.flatMap((turn) => [written(turn).join(""), turn.reason, ...turn.badges]);
  return [prompt.id, prompt.text, ...texts].join("\n").toLowerCase();
}

function summary(wanted, sampled, matching) {
  if (wanted.prompt) return matching ? "One prompt." : "That prompt is not in this page.";
  const chosen = runs.filter((run) => ["", run.model].includes(wanted.model) && ["", run.task].includes(wanted.task));
  const [found, all] = [total(wanted), total({ model: wanted.model, task: wanted.task, slice: wanted.slice })];
  const lacking = chosen.filter((run) => !run.kinds).length;
  const where = wanted.slice && ` (${wanted.slice})`;
  return [
    lacking < chosen.length && `${found < all ? `${thousands(found)} of ` : ""}${thousands(all)} answer${all === 1 ? "" : "s"}${where}.`,
    sampled < found && `This page holds a sample of ${thousands(sampled)} of them, and ctg show reads them all.`,
    wanted.text.trim() && `Matching the text: ${thousands(matching)}.`,
    lacking && `Runs without samples, which are not counted: ${lacking}.`,
  ].filter(Boolean).join(" ") || "This page has no such run.";
}

// Each card is a prompt with the answers to show beside each other.
function cardsOf(entries, wanted) {
  const isTogether = wanted.together || wanted.prompt;
  const firsts = isTogether ? [...new Map(entries.map((entry) => [entry.prompt, entry])).values()] : entries;
  return firsts.map(({ prompt, run }) => {
    const every = Object.keys(prompt.answers).map((number) => runs[number]);
    return { prompt, shown: isTogether ? every : wanted.against ? [rivalOf(run, wanted.against), run] : [run] };
  });
}

function setUpAnswers() {
  const [list, more] = [part("list"), part("more")];
  const change = (changes, replace) => choose(list, { prompt: "", shown: "", ...changes }, replace);
  for (const name of [...Object.keys(FACETS), "against"]) {
    part(name).onchange = ({ target }) => change({ [name]: target.value, ...(name === "task" && { slice: "" }) });
  }
  // Typing makes one entry in the history, and not one for each letter.
  part("text").oninput = ({ target }) => change({ text: target.value }, address().choices.has("text"));
  part("together").onchange = ({ target }) => change({ together: target.checked && "1" });
  part("all").onclick = () => change({ slice: "" });
  more.onclick = () => {
    const shown = list.children.length;
    choose(list, { shown: shown + PAGE_SIZE }, true);
    list.children[shown].focus();
  };

  let filtered;
  views.push((choices) => {
    const wanted = Object.fromEntries(FILTERS.map((name) => [name, choices.get(name) ?? ""]));
    const text = wanted.text.trim().toLowerCase();
    const has = new Map(runs.filter((run) => run.kinds).map((run) => [run, promptsOf(run, wanted)]));
    const sampled = held.filter((entry) => fits(entry, wanted) && has.get(entry.run)(entry.prompt.at));
    const matching = sampled
      .filter((entry) => !text || (entry.text ??= searchable(entry)).includes(text))
      .filter(({ prompt }) => ["", prompt.id].includes(wanted.prompt));
    const [cards, count] = [cardsOf(matching, wanted), Number(choices.get("shown")) || PAGE_SIZE];
    if (filtered !== JSON.stringify(wanted) || count < list.children.length) {
      list.replaceChildren();
      drawFilters(wanted);
    }
    filtered = JSON.stringify(wanted);
    part("count").textContent = summary(wanted, sampled.length, matching.length);
    list.append(...cards.slice(list.children.length, count).map((each) => card(each, text)));
    more.hidden = list.children.length >= cards.length;
  });
}

setUpAnswers();
for (const anchor of document.querySelectorAll("a[data-run]")) {
  const [{ model, task }, { slice, outcome }] = [runs[anchor.dataset.run], anchor.dataset];
  anchor.href = link("answers", { model, task, slice, outcome }, new URLSearchParams());
}
