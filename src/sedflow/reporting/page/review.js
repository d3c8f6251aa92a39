"use strict";
const byId = (id) => document.getElementById(id);
const { id, isBlind, classes, items } = JSON.parse(byId("review").textContent);
const HEADER = "filename\tonset\toffset\tevent_label\tconfidence\tverdict";
const SHORTEST_SHARE = 0.004; // of the picture's width; a shorter drag is a click
const sound = new Audio();
const undone = [];

// An item's boxes are its detection, followed by the events that the reviewer added.
const untouched = ({ onset, offset, label }) => [{ onset, offset, label, verdict: "" }];
const boxes = items.map(untouched);
let current = 0;
let chosen = 0;

// Each item has its own key, so that two tabs never overwrite each other's work.
const keyOf = (number) => `sedflow ${id} ${number}`;

function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    byId("warning").hidden = false;
  }
}

function restore() {
  withStorage((storage) => items.forEach((_, number) => {
    boxes[number] = JSON.parse(storage.getItem(keyOf(number))) ?? boxes[number];
  }));
  items.forEach((_, number) => mark(number));
}

function keep() {
  withStorage((storage) => storage.setItem(keyOf(current), JSON.stringify(boxes[current])));
  drawBoxes();
}

function remember() {
  undone.push([current, structuredClone(boxes[current])]);
}

function element(tag, className = "", text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function mark(number) {
  byId("overview").children[number].className =
    boxes[number][0].verdict + (number === current ? " current" : "");
}

function show(number) {
  const before = current;
  [current, chosen] = [Math.max(0, Math.min(number, items.length - 1)), 0];
  mark(before);
  const item = items[current];
  byId("about").textContent = [
    `Item ${current + 1} of ${items.length}`,
    item.filename,
    isBlind ? "" : `${item.reason}, confidence ${item.confidence.toFixed(2)}`,
    item.slower > 1 ? `played ${item.slower} times slower` : "",
  ].filter(Boolean).join(" · ");
  byId("spectrogram").src = `${item.clip}.png`;
  byId("hertz").replaceChildren(...item.frequencies.map(([hertz, height]) => {
    const tick = element("span", "", `${hertz / 1000} kHz`);
    tick.style.bottom = `${height}%`;
    return tick;
  }));
  const times = [0, 1, 2, 3, 4].map((step) => item.start + (step * item.length) / 4);
  byId("seconds").replaceChildren(...times.map((time) => element("span", "", `${time.toFixed(2)} s`)));
  sound.src = `${item.clip}.wav`;
  drawBoxes();
}

function drawBoxes() {
  const { start, length } = items[current];
  byId("boxes").replaceChildren(...boxes[current].map((box, number) => {
    const drawn = element("div", `box ${box.verdict} ${number === chosen ? "chosen" : ""}`);
    drawn.style.left = `${(100 * (box.onset - start)) / length}%`;
    drawn.style.width = `${(100 * (box.offset - box.onset)) / length}%`;
    drawn.dataset.number = number;
    drawn.append(element("span", "", box.label), element("i", "onset"), element("i", "offset"));
    return drawn;
  }));
  const { label, verdict } = boxes[current][0];
  byId("label").textContent = verdict ? `${label}: ${verdict}` : `Is this ${label}?`;
  const done = boxes.filter(([first]) => first.verdict).length;
  byId("progress").textContent =
    `${done} of ${items.length} judged${done === items.length ? ". Save the table now." : ""}`;
  mark(current);
}

function play() {
  sound.currentTime = 0;
  sound.play().catch(() => {}); // the next item may interrupt it
}

function movePlayhead() {
  byId("playhead").style.left = `${(100 * sound.currentTime) / sound.duration}%`;
  if (!sound.paused) requestAnimationFrame(movePlayhead);
}

function judge(verdict, label = items[current].label) {
  remember();
  Object.assign(boxes[current][0], { verdict, label });
  keep();
  if (current + 1 < items.length) {
    show(current + 1);
    play();
  }
}

function relabel(label) {
  if (!label) return;
  if (chosen === 0) return judge("yes", label);
  remember();
  boxes[current][chosen].label = label;
  keep();
}

function remove() {
  if (boxes[current].length === 1) return;
  remember();
  boxes[current].splice(chosen || -1, 1);
  chosen = 0;
  keep();
}

function undo() {
  if (!undone.length) return;
  const [number, earlier] = undone.pop();
  boxes[number] = earlier;
  show(number);
  keep();
}

function drag(down) {
  const { start, length, label } = items[current];
  const { left, width } = byId("picture").getBoundingClientRect();
  const timeOf = ({ clientX }) => start + length * Math.max(0, Math.min(1, (clientX - left) / width));
  const edge = down.target.closest(".box i");
  let box = edge && boxes[current][(chosen = Number(edge.parentNode.dataset.number))];
  const anchor = edge ? box[edge.className === "onset" ? "offset" : "onset"] : timeOf(down);
  if (edge) remember();
  onpointermove = (move) => {
    const time = timeOf(move);
    if (Math.abs(time - anchor) < SHORTEST_SHARE * length) return;
    if (!box) {
      remember();
      chosen = boxes[current].push((box = { label, verdict: "yes" })) - 1;
    }
    Object.assign(box, { onset: Math.min(time, anchor), offset: Math.max(time, anchor) });
    drawBoxes();
  };
  onpointerup = () => {
    onpointermove = onpointerup = null;
    if (!box) chosen = Math.max(0, boxes[current].findLastIndex((b) => b.onset <= anchor && anchor <= b.offset));
    keep();
  };
}

// As text that a spreadsheet shows and never runs.
function cell(text) {
  const guarded = /^'*\s*[-+=@]/.test(text) ? `'${text}` : text;
  return guarded.startsWith('"') ? `"${guarded.replaceAll('"', '""')}"` : guarded;
}

// Another class makes two rows: no to the detection, and yes to an event of that class.
function table() {
  const rows = items.flatMap((item, number) => {
    const row = ({ onset, offset, label, verdict }, confidence = "") =>
      [item.cell, onset.toFixed(6), offset.toFixed(6), cell(label), confidence, verdict].join("\t");
    const [first, ...added] = boxes[number];
    const isRelabelled = first.label !== item.label;
    const detection = isRelabelled ? { ...item, verdict: "no" } : first;
    const others = isRelabelled ? [first, ...added] : added;
    return [row(detection, item.confidence.toFixed(4)), ...others.map((box) => row(box))];
  });
  return [HEADER, ...rows, ""].join("\n");
}

function save() {
  const href = URL.createObjectURL(new Blob([table()], { type: "text/tab-separated-values" }));
  Object.assign(element("a"), { href, download: "verdicts.tsv" }).click();
}

const actions = {
  save, undo, remove,
  play: () => (sound.paused ? play() : sound.pause()),
  yes: () => judge("yes", boxes[current][0].label),
  no: () => judge("no"),
  unsure: () => judge("unsure"),
  back: () => show(current - 1),
  next: () => show(current + 1),
  other: () => byId("other").focus(),
};
const KEYS = {
  " ": "play", y: "yes", n: "no", u: "unsure", c: "other", z: "undo", s: "save",
  arrowleft: "back", arrowright: "next", delete: "remove", backspace: "remove",
};

function onKey(event) {
  const key = event.key.toLowerCase();
  if (event.target === byId("other")) {
    if (key === "enter") relabel(event.target.value.replace(/\s+/g, " ").trim());
    if (key === "enter" || key === "escape") Object.assign(event.target, { value: "" }).blur();
    return;
  }
  const isShortcut = event.altKey || ((event.ctrlKey || event.metaKey) && !"zs".includes(key));
  if (isShortcut || !(key in KEYS || /^[1-9]$/.test(key))) return;
  event.preventDefault();
  if (key in KEYS) actions[KEYS[key]]();
  else relabel(classes[key - 1]);
}

if (items.length) {
  byId("overview").append(...items.map((_, number) => Object.assign(element("i"), { onclick: () => show(number) })));
  Object.entries(actions).forEach(([name, action]) => (byId(name).onclick = action));
  byId("picture").onpointerdown = drag;
  sound.onplay = movePlayhead;
  onkeydown = onKey;
  onstorage = () => (restore(), drawBoxes());
  onbeforeunload = (event) => void (byId("warning").hidden || event.preventDefault());
  restore();
  show(boxes.findIndex(([first]) => !first.verdict));
}
