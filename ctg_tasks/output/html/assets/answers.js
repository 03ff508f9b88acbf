
// Answers: the filters, their counts over whole runs, and the list of the prompts that the page holds.

const PAGE_SIZE = 20;
const FIRST_KIND = 63;
const VERDICTS_OF_A_JUDGE = ["sensible", "senseless"];
const RELIABILITIES = ["always right", "right at least once", "unreliable", "never right", "asked several times"];
const [ALWAYS_RIGHT, EVER_RIGHT, UNRELIABLE, NEVER_RIGHT, REPEATED] = RELIABILITIES;
// Each filter's values for one answer.
const FACETS = {
  model: ({ run }) => [run.model],
  task: ({ run }) => [run.task],
  outcome: ({ kind }) => kind.outcomes,
  reason: ({ kind }) => kind.reasons,
  broke: ({ kind }) => kind.broken,
  reliability: ({ result }) => result.reliability,
};
// Only links set the last five. `metric` keeps the answers that a share counts, `kept` those that kept a rule,
// and `ranked` those to the tasks that a model is ranked by.
const FILTERS = [...Object.keys(FACETS), "against", "text", "together", "slice", "prompt", "metric", "kept", "ranked"];

const part = (name) => document.getElementById(`answer-${name}`);
const thousands = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${thousands(count)} ${noun}${count === 1 ? "" : "s"}`;
const { outcomes: OUTCOMES, metrics: METRICS, runs, slicings, tasks } = JSON.parse(part("data").textContent);
const readable = runs.filter((run) => run.kinds);
for (const run of readable) {
  run.kinds = run.kinds.map(([outcomes, reasons, broken, score, shares]) => ({ outcomes, reasons, broken, score, shares }));
  run.results = new Map();
}
const rivalOf = (run, model) => readable.find((other) => other.model === model && other.task === run.task);
const hasPassed = (kind) => kind?.outcomes[0] === "passed";
const isCounted = (kind) => kind && kind.outcomes[0] !== "not-counted";

// Some prompts are only there for comparison. They show if a figure counts them, or if they are asked for.
function isInScope({ run, kind }, { metric, outcome, prompt, ranked }) {
  if (ranked && !run.ranked) return false;
  if (metric) return typeof kind.shares[run.shares.indexOf(metric)] === "boolean";
  return isCounted(kind) || outcome === "not-counted" || Boolean(prompt);
}

const fits = (answer, wanted, but) =>
  isInScope(answer, but === "outcome" ? { ...wanted, outcome: "not-counted" } : wanted) &&
  (!wanted.metric || wanted.isScope || answer.kind.shares[answer.run.shares.indexOf(wanted.metric)]) &&
  !answer.kind.broken.includes(wanted.kept) &&
  Object.keys(FACETS).every((name) => name === but || !wanted[name] || FACETS[name](answer).includes(wanted[name]));

// A run's result on a prompt is the kinds of its samples. Many prompts share one result.
function resultAt(run, at) {
  const codes = run.of.slice(at * run.samples, (at + 1) * run.samples);
  if (!run.results.has(codes)) {
    const kinds = [...codes].map((code) => run.kinds[code.charCodeAt(0) - FIRST_KIND]);
    const scores = kinds.map((kind) => kind?.score ?? null).filter((score) => score !== null);
    const [right, wrong] = [scores.filter((score) => score === 1).length, scores.filter((score) => score < 1).length];
    const ways = !right ? [NEVER_RIGHT] : [EVER_RIGHT, wrong ? UNRELIABLE : ALWAYS_RIGHT];
    const reliability = run.samples > 1 && right + wrong === run.samples ? [...ways, REPEATED] : [];
    const [passed, asked] = [kinds.filter(hasPassed).length, kinds.filter(isCounted).length];
    const result = { right, counted: right + wrong, reliability, passed, asked };
    result.answers = kinds.map((kind) => kind && { run, kind, result });
    run.results.set(codes, result);
  }
  return run.results.get(codes);
}

// The answers of `own` that show a change from `theirs`. `changes` lists what is beyond chance, for sampled runs.
function changedAnswers(own, theirs, changes) {
  const counts = [own.passed, own.asked, theirs.passed, theirs.asked];
  const lead = own.passed / own.asked - theirs.passed / theirs.asked;
  const isChange = changes ? changes.some((change) => change.every((count, at) => count === counts[at])) : lead;
  return isChange ? own.answers.filter((answer) => answer && hasPassed(answer.kind) === lead > 0) : [];
}

// Gives a run's answers to a prompt, if that is in the slice, and has changed against the other model.
function answersOf(run, { slice, against }) {
  const [slicing, rival] = [slicings[run.slicing], rivalOf(run, against)];
  const inSlice = slicing.sets.map((set) => !slice || set.includes(slice));
  const changes = run.changes[runs.indexOf(rival)];
  return (at) => {
    if (!inSlice[slicing.of[at] ?? 0] || (against && !rival)) return [];
    const own = resultAt(run, at);
    return against ? changedAnswers(own, resultAt(rival, at), changes) : own.answers.filter(Boolean);
  };
}

const tallies = new Map();

// Lists of one run's answers to one prompt, each with the number of prompts that have such answers.
function tally(wanted) {
  const key = JSON.stringify([wanted.slice, wanted.against]);
  const count = (run) => {
    const [answersAt, alike] = [answersOf(run, wanted), new Map()];
    for (let at = 0; at < run.of.length / run.samples; at++) {
      const answers = answersAt(at);
      if (!answers.length) continue;
      // Against a rival, one result may be a gain in one prompt and a loss in another.
      if (!alike.has(answers[0])) alike.set(answers[0], { answers, prompts: 0 });
      alike.get(answers[0]).prompts++;
    }
    return [...alike.values()];
  };
  if (!tallies.has(key)) tallies.set(key, readable.flatMap(count));
  return tallies.get(key);
}

function total(wanted) {
  const sums = { answers: 0, prompts: 0, passed: 0, scored: 0, score: 0 };
  for (const { answers, prompts } of tally(wanted)) {
    const fitting = answers.filter((answer) => fits(answer, wanted));
    sums.prompts += fitting.length && prompts;
    for (const { kind } of fitting) {
      sums.answers += prompts;
      sums.passed += hasPassed(kind) * prompts;
      sums.scored += (kind.score !== null) * prompts;
      sums.score += kind.score * prompts;
    }
  }
  return sums;
}

// A list offers only the choices that have answers, and the present one.
function offer(name, counts, chosen, none) {
  if (chosen && !counts.has(chosen)) counts.set(chosen, 0);
  const titles = { task: Object.fromEntries(runs.map((run) => [run.task, run.title])), outcome: OUTCOMES }[name] ?? {};
  const titleOf = (value) => (Object.hasOwn(titles, value) ? titles[value] : value);
  const pairs = [...counts].filter(([value, count]) => count || value === chosen || name === "against");
  const order = { outcome: Object.keys(OUTCOMES), reliability: RELIABILITIES }[name];
  if (order) pairs.sort((first, second) => order.indexOf(first[0]) - order.indexOf(second[0]));
  if (name === "reason" || name === "broke") pairs.sort((first, second) => second[1] - first[1]);
  const amount = (count) => (name === "reliability" || name === "against" ? counted(count, "prompt") : thousands(count));
  const options = pairs.map(([value, count]) => new Option(`${titleOf(value)} (${amount(count)})`, value));
  part(name).replaceChildren(new Option(none, ""), ...options);
  part(name).value = chosen;
}

function drawFilters(wanted) {
  for (const [name, valuesOf] of Object.entries(FACETS)) {
    const counts = new Map();
    for (const { answers, prompts } of tally(wanted)) {
      const values = answers.filter((answer) => fits(answer, wanted, name)).flatMap(valuesOf);
      for (const value of name === "reliability" ? new Set(values) : values) counts.set(value, (counts.get(value) ?? 0) + prompts);
    }
    offer(name, counts, wanted[name], "all");
  }
  const own = readable.filter((run) => run.model === wanted.model && ["", run.task].includes(wanted.task));
  const rivals = readable.filter((run) => run.model !== wanted.model && own.some(({ task }) => task === run.task));
  const flips = [...new Set(rivals.map((run) => run.model))].map((against) => [against, total({ ...wanted, against }).prompts]);
  offer("against", new Map(flips), wanted.against, wanted.model ? "no model" : "choose a model first");
  part("against").disabled = !(wanted.model || wanted.against);
  part("reliability").parentElement.hidden = !readable.some((run) => run.samples > 1);
  part("broke").parentElement.hidden = !readable.some((run) => run.kinds.some((kind) => kind.broken.length));
  part("text").value = wanted.text;
  part("together").checked = Boolean(wanted.together);
  part("clear").hidden = !Object.values(wanted).some(Boolean);
}

// Each run's answers to each prompt whose text the page holds. Tasks take turns, and so do a prompt's runs,
// so that the first page is varied.
const held = tasks
  .flatMap((task) => task.prompts.map((prompt, turn) => ({ prompt, turn })))
  .flatMap(({ prompt, turn }) =>
    Object.keys(prompt.runs).map((number, at, all) => ({ prompt, run: runs[number], turn, round: (at + turn) % all.length })),
  )
  .sort((first, second) => first.round - second.round || first.turn - second.turn);

function searchable(prompt, run, answer) {
  const turns = [answer, ...Object.values(answer.arms ?? {}).flat()];
  const written = ({ response }) => response.filter(([role]) => role !== "number" && role !== "gap").map(([, text]) => text);
  const texts = turns.flatMap((turn) => [
    turn.told, written(turn).join(""), verdictOf(turn), turn.sense, ...turn.badges, ...turn.notes, ...turn.removed.flat(),
  ]);
  const context = prompt.contexts[prompt.runs[runs.indexOf(run)].context].map(([, text]) => text);
  return [run.model, run.title, prompt.id, prompt.text, prompt.rule, ...prompt.tags, ...context, ...texts].join("\n").toLowerCase();
}

// The answers whose text the page holds and that the filters keep, but for that of the text.
function heldAnswers(wanted) {
  const answersAt = new Map(readable.map((run) => [run, answersOf(run, wanted)]));
  return held.flatMap(({ prompt, run }) =>
    answersAt.get(run)(prompt.at).filter((answer) => fits(answer, wanted)).map((answer) => {
      const place = answer.result.answers.indexOf(answer);
      return { prompt, run, answer: prompt.runs[runs.indexOf(run)].answers[place] };
    }),
  );
}

// How many answers the filters keep, of those that they could have kept.
function amounts(wanted, chosen) {
  const { model, task, slice, metric, ranked } = wanted;
  const scope = { model, task, slice, metric, ranked, isScope: true, reliability: wanted.reliability && REPEATED };
  const [found, all] = [total(wanted), total(scope)];
  const isWhole = !["outcome", "reason", "broke", "reliability", "against", "metric", "kept"].some((name) => wanted[name]);
  const share = (some, whole, noun) => `${isWhole || some > whole ? "" : `${thousands(some)} of `}${counted(Math.max(some, whole), noun)}`;
  const where = slice ? ` (${slice})` : ranked && ", in the tasks that the model is ranked by";
  if (VERDICTS_OF_A_JUDGE.includes(wanted.outcome)) {
    const judged = VERDICTS_OF_A_JUDGE.reduce((sum, outcome) => sum + total({ ...scope, outcome }).answers, 0);
    return `${thousands(found.answers)} of ${counted(judged, "answer")} that the judge read${where}.`;
  }
  const apart = new Set(chosen.map((run) => run.model)).size > 1 ? ", counted once for each model" : "";
  const prompts = `${share(found.prompts, all.prompts, "prompt")}${apart}`;
  const isSampled = chosen.some((run) => run.samples > 1);
  if (isSampled && (wanted.reliability || wanted.against)) return `${prompts}${where}.`;
  const answers = `${share(found.answers, all.answers, "answer")}${isSampled && !apart ? `, to ${prompts}` : ""}${where}`;
  if (metric) return `${answers}: those that "${METRICS[metric] ?? metric}" counts.`;
  if (wanted.kept) return `${answers}: those that kept it.`;
  if (!isWhole) return `${answers}.`;
  // A score may have partial credit, and may leave out some prompts.
  const isOtherwise = chosen.length === 1 && found.scored && (found.score !== found.passed || found.scored < found.answers);
  const rest = found.scored < found.answers ? `Only ${thousands(found.scored)} count in the score, which` : "With partial credit, their score";
  const score = isOtherwise ? ` ${rest} is ${((100 * found.score) / found.scored).toFixed(1)}%.` : "";
  return `${answers}, of which ${thousands(found.passed)} passed.${score}`;
}

function summary(wanted, sampled, matching) {
  if (wanted.prompt) return matching ? "One prompt." : "That prompt is not in this page.";
  const chosen = runs.filter((run) => ["", run.model].includes(wanted.model) && ["", run.task].includes(wanted.task));
  const lacking = chosen.filter((run) => !run.kinds).length;
  const allowsForChance = chosen.some((run) => run.changes?.[runs.indexOf(rivalOf(run, wanted.against))]);
  const found = total(wanted).answers;
  return [
    lacking < chosen.length && amounts(wanted, chosen),
    allowsForChance && "Sampled answers vary, so a prompt counts only if chance cannot explain its change.",
    sampled.length < found && `To keep this page small, it has the text of only ${thousands(sampled.length)} of the ${thousands(found)} answers. The command "ctg show" has them all.`,
    wanted.text.trim() && `Matching the text: ${thousands(matching)}.`,
    lacking && `Runs without saved answers, which are not counted: ${lacking}.`,
  ].filter(Boolean).join(" ") || "This page has no such run.";
}

// Each card is a prompt with the runs to show beside each other, and the answers that the filters kept.
function cardsOf(matching, wanted) {
  const [isTogether, cards] = [wanted.together || wanted.prompt, new Map()];
  for (const { prompt, run, answer } of matching) {
    const key = isTogether ? prompt : prompt.runs[runs.indexOf(run)];
    const every = Object.keys(prompt.runs).map((number) => runs[number]);
    every.sort((first, second) => (second.model === wanted.model) - (first.model === wanted.model));
    const shown = isTogether ? every : wanted.against ? [rivalOf(run, wanted.against), run] : [run];
    if (!cards.has(key)) cards.set(key, { prompt, shown, kept: new Set() });
    cards.get(key).kept.add(answer);
  }
  return [...cards.values()];
}

function setUpAnswers() {
  const [list, more] = [part("list"), part("more")];
  const change = (changes, replace) => choose(list, { prompt: "", shown: "", ...changes }, replace);
  for (const name of [...Object.keys(FACETS), "against"]) {
    part(name).onchange = ({ target }) => change({ [name]: target.value, ...(name === "task" && { slice: "", metric: "", kept: "", ranked: "" }) });
  }
  // Typing makes one entry in the history, and not one for each letter.
  part("text").oninput = ({ target }) => change({ text: target.value }, address().choices.has("text"));
  part("together").onchange = ({ target }) => change({ together: target.checked && "1" });
  part("clear").onclick = () => change(Object.fromEntries(FILTERS.map((name) => [name, ""])));
  more.onclick = () => {
    const shown = list.children.length;
    choose(list, { shown: shown + PAGE_SIZE }, true);
    list.children[shown].focus();
  };

  let filtered;
  views.push((choices) => {
    const wanted = Object.fromEntries(FILTERS.map((name) => [name, choices.get(name) ?? ""]));
    const text = wanted.text.trim().toLowerCase();
    const sampled = heldAnswers(wanted);
    const matching = sampled
      .filter(({ prompt, run, answer }) => !text || (answer.searchable ??= searchable(prompt, run, answer)).includes(text))
      .filter(({ prompt }) => ["", prompt.id].includes(wanted.prompt));
    const [cards, count] = [cardsOf(matching, wanted), Number(choices.get("shown")) || PAGE_SIZE];
    if (filtered !== JSON.stringify(wanted) || count < list.children.length) {
      list.replaceChildren();
      drawFilters(wanted);
    }
    filtered = JSON.stringify(wanted);
    part("count").textContent = summary(wanted, sampled, matching.length);
    list.append(...cards.slice(list.children.length, count).map((each) => card(each, text)));
    markMatches(list, text);
    more.hidden = list.children.length >= cards.length;
  });
}

setUpAnswers();
for (const anchor of document.querySelectorAll("a[data-run]")) {
  const { run, ...filters } = anchor.dataset;
  anchor.href = link("answers", { model: runs[run].model, task: runs[run].task, ...filters }, new URLSearchParams());
}
