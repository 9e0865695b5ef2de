// The review, in the browser. Gradio runs this once, with `element` and `server` in scope.
// Users' text only ever goes into text nodes and a textarea's value.

const STATES = {
  applied: "Applied",
  held: "Held back",
  untouched: "Untouched",
  unread: "Not read",
  taken: "Suggestion taken",
  edited: "Edited by you",
  kept: "Original kept",
};
const UNREAD = "Quotations, code and the like are copied without a check.";
const TAGS = { removed: "del", added: "ins" };

const find = (selector) => element.querySelector(selector);
const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

// By style and sentence, so that they outlast a new run and add up over many texts.
const decisions = new Map();
let review = null;
let redraws = [];
let downloaded = "[]";

const keyOf = (piece) => JSON.stringify([review.style, piece.text]);
const decisionOn = (piece) => decisions.get(keyOf(piece));
const wordingOf = (piece) => decisionOn(piece)?.rewrite ?? piece.output;
const stateOf = (piece) => decisionOn(piece)?.state ?? piece.state;
const countOf = (...states) => review.pieces.filter((p) => states.includes(stateOf(p))).length;
const wholeText = () => review.pieces.map(wordingOf).join("");

function corrections() {
  return [...decisions.values()]
    .filter(({ teachable, rewrite }) => teachable && rewrite.trim())
    .map(({ text, rewrite, style }) => ({ text, rewrite, target_style: style }));
}

function decide(piece, rewrite) {
  const { text, teachable } = piece;
  if (rewrite === null || (rewrite === piece.output && piece.state !== "held")) {
    decisions.delete(keyOf(piece));
  } else {
    const state = rewrite === text ? "kept" : rewrite === piece.suggestion?.text ? "taken" : "edited";
    decisions.set(keyOf(piece), { text, rewrite, style: review.style, state, teachable });
  }
  redraw();
}

function make(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function marked(parts) {
  return parts.map(([text, change]) => (change ? make(TAGS[change], text) : text));
}

function remark(piece) {
  const decision = decisionOn(piece);
  if (!decision) return piece.state === "unread" ? UNREAD : (piece.reason ?? "");
  if (!decision.rewrite.trim()) return "Deleted. That can't be taught, so it isn't a correction.";
  return decision.teachable ? "" : "The model doesn't read this, so it isn't a correction.";
}

function sentenceRow(piece) {
  const row = find("#sentence").content.firstElementChild.cloneNode(true);
  const part = (name) => row.querySelector(`.${name}`);
  const box = row.querySelector("textarea");
  let isEditing = false;

  // The button that was pressed may vanish, so focus goes to one that never does.
  const close = () => {
    isEditing = false;
    draw();
    part("edit").focus();
  };
  const choose = (wording) => () => {
    decide(piece, wording);
    close();
  };
  const open = () => {
    isEditing = true;
    box.value = decisionOn(piece)?.rewrite ?? piece.suggestion?.text ?? piece.output;
    draw();
    box.focus();
  };
  const draw = () => {
    const decision = decisionOn(piece);
    const state = stateOf(piece);
    row.dataset.state = state;
    part("state").textContent = STATES[state];
    part("why").textContent = remark(piece);
    const parts = piece.state === "unread" ? [[piece.text.trim()]] : piece.marked;
    part("current").replaceChildren(...marked(decision ? [[decision.rewrite]] : parts));
    part("offer").hidden = part("take").hidden = !piece.suggestion || Boolean(decision);
    part("keep").hidden = state !== "held" && wordingOf(piece) === piece.text;
    part("undo").hidden = !decision;
    part("editor").hidden = !isEditing;
    part("edit").textContent = isEditing ? "Done" : "Edit";
  };

  part("suggestion").append(...marked(piece.suggestion?.marked ?? []));
  for (const wording of piece.others) {
    const button = Object.assign(make("button", wording), { dir: "auto", onclick: choose(wording) });
    part("others").append(button);
  }
  part("take").onclick = choose(piece.suggestion?.text);
  part("keep").onclick = choose(piece.text);
  part("undo").onclick = choose(null);
  part("edit").onclick = () => (isEditing ? choose(box.value)() : open());
  box.oninput = () => decide(piece, box.value);
  redraws.push(draw);
  return row;
}

function setStatus(kind, ...content) {
  find("#status").className = kind;
  find("#status").replaceChildren(...content);
}

function summarise() {
  const held = countOf("held");
  const counts = [
    [countOf("applied"), "applied"],
    [held, "held back"],
    [countOf("untouched"), "untouched"],
    [countOf("unread"), "not read"],
    [countOf("taken", "edited", "kept"), "decided by you"],
  ].flatMap(([number, name]) => (number ? [`${number} ${name}`] : []));
  const headline = held ? `${counted(held, "sentence")} to decide on.` : "Nothing is held back.";
  const details = ` Towards ${review.style}: ${counts.join(", ") || "no sentences"}.`;
  setStatus(held ? "held" : "ready", make("b", headline), details);
}

function redraw() {
  find("#reviewed").hidden = find("#copy").hidden = !review;
  find("#notice").textContent = "";
  const number = corrections().length;
  find("#download").hidden = !number;
  find("#download").textContent = `Download ${counted(number, "correction")}`;
  if (!review) return;
  redraws.forEach((draw) => draw());
  find("#result").textContent = wholeText();
  summarise();
}

function isOld(settings) {
  return Boolean(review) && JSON.stringify(settings) !== JSON.stringify(review.settings);
}

function markIfOld(...settings) {
  find("#old").hidden = !isOld(settings);
  element.toggleAttribute("data-old", isOld(settings));
}

// On a narrow screen the review lies below the form.
function bringIntoView() {
  const { top } = find("#status").getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) find("#status").scrollIntoView({ block: "start" });
}

function show(reply, ...settings) {
  review = reply.pieces ? reply : null;
  redraws = [];
  const sentences = review?.pieces.filter((piece) => piece.state !== "gap") ?? [];
  find("#sentences").replaceChildren(...sentences.map(sentenceRow));
  redraw();
  if (!review) setStatus("", reply.hint);
  markIfOld(...settings);
  // Whoever has gone back to the form shouldn't be pulled away from it.
  if (!isOld(settings)) bringIntoView();
}

find("#copy").onclick = async () => {
  const held = countOf("held");
  const warning = held ? `, with ${counted(held, "sentence")} still held back` : "";
  const copied = `Copied ${find("#old").hidden ? "the whole text" : "the old result"}${warning}.`;
  find("#notice").textContent = await navigator.clipboard.writeText(wholeText()).then(
    () => copied,
    () => "The browser refused to copy. Select the text and copy it.",
  );
};

find("#download").onclick = async () => {
  const rows = JSON.stringify(corrections());
  const file = await server.corrections_workbook(rows).catch(() => null);
  if (typeof file !== "string") {
    find("#notice").textContent = "No file was made. Is restyle demo still running?";
    return;
  }
  const type = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
  const link = { href: `data:${type};base64,${file}`, download: "corrections.xlsx" };
  Object.assign(document.createElement("a"), link).click();
  downloaded = rows;
  find("#notice").textContent = "Teach them with restyle train --corrections corrections.xlsx.";
};

addEventListener("beforeunload", (event) => {
  if (corrections().length && JSON.stringify(corrections()) !== downloaded) event.preventDefault();
});

window.restyleReview = {
  show,
  markIfOld,
  wait: () => setStatus("", "Rewriting…"),
  fail: () => setStatus("held", "No result came back. See the terminal that runs restyle demo."),
};
