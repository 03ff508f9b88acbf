
// A card: one prompt, and one or more models' answers to it.

const LONGEST_UNFOLDED = 500;
const SENTENCES_OF_A_START = 2;
const MOST_SAMPLES_IN_VIEW = 8;
const SPEAKERS = { system: "System prompt", user: "User", assistant: "Assistant" };
const ARMS = { feedback: "Tried again with feedback", control: "Tried again without feedback, in a separate conversation" };
const VERDICTS = { passed: "Passed", failed: "Failed", "not-counted": "Not counted" };
const leadOf = ({ outcome, credit }) => `${VERDICTS[outcome]}${credit && ` (${credit})`}: `;
const verdictOf = (answer) => leadOf(answer) + answer.reason;

const patternFor = (text) => new RegExp(text.replace(/[^\w\s]/g, "\\$&"), "gi");

function piece([marked, text]) {
  const role = marked.replace("!", "");
  // A number is drawn by the style sheet, so that a copied response holds none.
  const node = element(role === "mark" ? "mark" : "span", role, role === "number" ? "" : text);
  if (role === "number") node.dataset.number = text;
  node.classList.toggle("asked", role !== marked);
  return node;
}

// A long response shows its start and the sentences that decided, with a button for the rest.
// A team's reply is shown whole, since all of it was judged and its lines matter.
function response(answer, text) {
  const box = element("div", "response", ...answer.response.map(piece));
  if (answer.is_reply) return [box];
  const sentences = [[]];
  for (const node of box.children) {
    // Text that was not scored is folded by itself, unless it is the rest of a sentence with a deciding word.
    const isAside = node.matches(".aside") && !node.previousSibling?.matches(".number, mark");
    const followsAside = node.previousSibling?.matches(".aside") && !node.matches("mark");
    if (node.matches(".number") || isAside || followsAside) sentences.push([]);
    sentences.at(-1).push(node);
  }
  const matches = text ? [...box.textContent.toLowerCase().matchAll(patternFor(text))] : [];
  let end = 0;
  const found = [...box.children].filter(({ textContent: { length } }) => {
    end += length;
    return matches.some(({ index }) => index < end && index + text.length > end - length);
  });
  const matters = (node) => node.matches("mark, .asked, .gap") || found.includes(node);
  const isEarly = (nodes) => nodes[0]?.dataset.number <= SENTENCES_OF_A_START;
  const far = sentences.filter((nodes) => !isEarly(nodes) && !nodes.some(matters)).flat();
  const hasNoPlace = !text && !box.querySelector(".number, mark");
  if (box.textContent.length <= LONGEST_UNFOLDED || !(hasNoPlace || (far.length && box.querySelector(".number")))) return [box];
  if (hasNoPlace) box.classList.add("clipped");
  else far.forEach((node) => node.classList.add("far"));
  box.classList.add("folded");
  const button = Object.assign(element("button", "unfold", "Show the whole answer"), { ariaExpanded: false });
  button.onclick = () => (button.ariaExpanded = !box.classList.toggle("folded"));
  return [box, button];
}

// What is copied from a folded response is the model's own text, with the sentences that are hidden.
addEventListener("copy", (event) => {
  const range = getSelection().rangeCount ? getSelection().getRangeAt(0) : null;
  const folded = [...document.querySelectorAll(".folded")].filter((box) => range?.intersectsNode(box));
  folded.forEach((box) => box.classList.remove("folded"));
  if (!folded.length) return;
  event.clipboardData.setData("text/plain", String(getSelection()));
  event.preventDefault();
  folded.forEach((box) => box.classList.add("folded"));
});

// Marks each match of the searched text. One may run over several elements, such as a highlighted word and its neighbours.
function markMatches(list, text) {
  const ranges = [];
  for (const box of text ? list.querySelectorAll("p, bdi, .response") : []) {
    const [walker, nodes] = [document.createTreeWalker(box, NodeFilter.SHOW_TEXT), []];
    while (walker.nextNode()) nodes.push(walker.currentNode);
    const placeOf = (offset) => {
      const node = nodes.find(({ length }) => offset <= length || ((offset -= length), false));
      return [node, offset];
    };
    for (const match of box.textContent.matchAll(patternFor(text))) {
      const range = new Range();
      range.setStart(...placeOf(match.index));
      range.setEnd(...placeOf(match.index + match[0].length));
      ranges.push(range);
    }
  }
  CSS.highlights?.set("found", new Highlight(...ranges));
}

function turn(answer, text) {
  const badges = answer.badges.flatMap((badge) => [" ", element("span", "badge", badge)]);
  return [
    element("p", `verdict ${answer.outcome}`, leadOf(answer), element("span", "reason", answer.reason), ...badges),
    ...(answer.sense ? [element("p", "sense", answer.sense)] : []),
    ...response(answer, text),
    ...answer.removed.map(([removed, why]) => element("p", "removed", "Not scored: ", element("q", "", removed), `, as ${why}`)),
    ...answer.notes.map((note) => element("p", "warning", note)),
  ];
}

const speaker = (name) => element("b", "speaker", name);

function answerWithRetries(answer, text) {
  if (!answer.arms) return turn(answer, text);
  const conversations = Object.entries(answer.arms).map(([arm, turns]) => {
    const said = turns.flatMap((each, at) => [
      element("p", "told", speaker("User"), each.told), speaker(`Model, try ${at + 2}`), ...turn(each, text),
    ]);
    return element("div", "conversation", element("h4", "", ARMS[arm]), ...said);
  });
  return [speaker("Model, try 1"), ...turn(answer, text), element("div", "beside", ...conversations)];
}

// The system prompt and the earlier turns, which are folded unless they hold the text that is searched for.
function context(turns, text) {
  if (!turns.length) return [];
  const earlier = turns.filter(([role]) => role !== "system").length;
  const title = [earlier < turns.length && "System prompt", earlier && counted(earlier, "earlier message")];
  const said = turns.map(([role, words]) => element("p", `said ${role}`, speaker(SPEAKERS[role]), words));
  const box = element("details", "context", element("summary", "", title.filter(Boolean).join(" and ")), ...said);
  box.open = Boolean(text) && turns.some(([, words]) => words.toLowerCase().includes(text));
  return [box];
}

// A prompt's samples side by side. Of many, those that the filters kept come first, and the rest are folded.
function samples(answers, kept, text) {
  const all = Object.entries(answers);
  if (all.length > MOST_SAMPLES_IN_VIEW) all.sort(([, first], [, second]) => kept.has(second) - kept.has(first));
  const boxes = all.map(([place, answer]) => element("div", "sample", element("small", "", `Sample ${Number(place) + 1}`), ...turn(answer, text)));
  const rest = boxes.splice(MOST_SAMPLES_IN_VIEW);
  const folded = element("details", "", element("summary", "", counted(rest.length, "more sample")), element("div", "samples", ...rest));
  return [element("div", "samples", ...boxes), ...(rest.length ? [folded] : [])];
}

function column(prompt, run, kept, text, turns) {
  const { answers } = prompt.runs[runs.indexOf(run)];
  const box = element("div", "answer", element("bdi", "model", run.model));
  if (run.samples > 1) {
    const result = resultAt(run, prompt.at);
    if (result.counted) box.append(element("span", "tally", `: ${result.right} of ${counted(result.counted, "sample")} right`));
    box.classList.add("whole");
  }
  box.append(...context(turns, text), ...(run.samples > 1 ? samples(answers, kept, text) : answerWithRetries(answers[0], text)));
  box.style.borderLeftColor = run.colour;
  return box;
}

function card({ prompt, shown, kept }, text) {
  const [{ task, title }] = shown;
  const own = element("a", "", Object.keys(prompt.runs).length > 1 ? "Every model's answer" : "Link to this card");
  own.href = link("answers", { task, prompt: prompt.id }, new URLSearchParams());
  const contexts = shown.map((run) => prompt.contexts[prompt.runs[runs.indexOf(run)].context]);
  const isShared = new Set(contexts).size === 1;
  const tags = prompt.tags.flatMap((tag) => [" ", element("bdi", "tag", tag)]);
  const article = element(
    "article",
    "card",
    element("header", "", element("span", "", element("bdi", "task", title), ...tags), own),
    ...context(isShared ? contexts[0] : [], text),
    element("p", "prompt", prompt.text),
    ...(prompt.rule ? [element("p", "rule", `What is checked: ${prompt.rule}`)] : []),
    element("div", "beside", ...shown.map((run, at) => column(prompt, run, kept, text, isShared ? [] : contexts[at]))),
  );
  article.dataset.id = prompt.id;
  return Object.assign(article, { tabIndex: -1 });
}
