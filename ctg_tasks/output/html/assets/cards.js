
// A card: one prompt, and one or more models' answers to it.

const LONGEST_UNFOLDED = 500;
const SENTENCES_OF_A_START = 2;
const ARMS = { feedback: "Told why", control: "Told only that it was wrong" };

function piece([marked, text]) {
  const role = marked.replace("!", "");
  // A number is drawn by the style sheet, so that a copied response holds none.
  const node = element(role === "mark" ? "mark" : "span", role, role === "number" ? "" : text);
  if (role === "number") node.dataset.number = text;
  node.classList.toggle("asked", role !== marked);
  return node;
}

// A long response shows its start and the sentences that decided, with a button for the rest.
function response(pieces, text) {
  const box = element("div", "response", ...pieces.map(piece));
  const sentences = [[]];
  for (const node of box.children) {
    if (node.matches(".number, .aside") || node.previousSibling?.matches(".aside")) sentences.push([]);
    sentences.at(-1).push(node);
  }
  const matters = (node) => node.matches("mark, .asked, .gap") || (text && node.textContent.toLowerCase().includes(text));
  const isEarly = (nodes) => nodes[0]?.dataset.number <= SENTENCES_OF_A_START;
  const far = sentences.filter((nodes) => !isEarly(nodes) && !nodes.some(matters)).flat();
  const hasNoPlace = !text && !box.querySelector(".number, mark");
  if (box.textContent.length <= LONGEST_UNFOLDED || !(hasNoPlace || (far.length && box.querySelector(".number")))) return [box];
  if (hasNoPlace) box.classList.add("clipped");
  else far.forEach((node) => node.classList.add("far"));
  box.classList.add("folded");
  const button = Object.assign(element("button", "unfold", "Whole answer"), { ariaExpanded: false });
  button.onclick = () => (button.ariaExpanded = !box.classList.toggle("folded"));
  return [box, button];
}

function turn(answer, text) {
  const outcome = answer.passed ? "Passed" : "Failed";
  const badges = answer.badges.flatMap((badge) => [" ", element("span", "badge", badge)]);
  return [
    element("p", `verdict ${outcome.toLowerCase()}`, `${outcome}: `, element("span", "reason", answer.reason), ...badges),
    ...response(answer.response, text),
    ...answer.removed.map(([removed, why]) => element("p", "removed", "Not scored: ", element("q", "", removed), `, as ${why}`)),
    ...answer.notes.map((note) => element("p", "warning", note)),
  ];
}

function column(run, answer, text) {
  const conversations = Object.entries(answer.arms ?? {}).map(([arm, turns]) => {
    const said = turns.flatMap((each) => [element("p", "told", each.told), ...turn(each, text)]);
    return Object.assign(element("details", "conversation", element("summary", "", ARMS[arm]), ...said), { open: arm === "feedback" });
  });
  const box = element("div", "answer", element("bdi", "model", run.model), ...turn(answer, text), ...conversations);
  box.style.borderLeftColor = run.colour;
  return box;
}

function card({ prompt, shown }, text) {
  const [{ task, title }] = shown;
  const own = element("a", "", Object.keys(prompt.answers).length > 1 ? "Every model's answer" : "Link");
  own.href = link("answers", { task, prompt: prompt.id }, new URLSearchParams());
  const article = element(
    "article",
    "card",
    element("header", "", element("bdi", "task", title), own),
    element("p", "prompt", prompt.text),
    element("div", "beside", ...shown.map((run) => column(run, prompt.answers[runs.indexOf(run)], text))),
  );
  article.dataset.id = prompt.id;
  return Object.assign(article, { tabIndex: -1 });
}
