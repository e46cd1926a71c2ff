// Draw your own: control points that move by mouse, finger or keyboard.
// Here a point is [across, up], each from 0 to 1. The server draws the curve through them.

import { patchHtml } from "./patch.js";

const editor = document.querySelector(".explore .editor");
const surface = editor.querySelector(".handles");
const trail = surface.querySelector("polyline");
const erase = editor.querySelector("#erase");

const LEAST_GAP = 0.02;
const SKETCH_GAP = 1 / 16;
const END_REACH = 0.1;
const KEY_STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

let setup = null;
let points = [];
let gesture = null;
let sent = 0;
let answered = 0;
let unsent = false;

const clamp = (value, low = 0, high = 1) => Math.min(Math.max(value, low), high);
const handles = () => [...surface.querySelectorAll("button")];
const toShare = (value, [low, high]) => (value - low) / (high - low);

// Rounded to a thousandth of the axis or finer, which keeps links short.
function toData(share, [low, high]) {
  const value = low + share * (high - low);
  const digits = Math.ceil(Math.log10(Math.abs(value) || 1)) - Math.floor(Math.log10(high - low)) + 3;
  return digits < 1 ? 0 : Number(value.toPrecision(Math.min(digits, 17)));
}

function dataPoint([across, up]) {
  const x = across === 0 || across === 1 ? setup.x[across] : toData(across, setup.x);
  return [x, toData(up, setup.y)];
}

export function showEditor(next, stroke) {
  answered = stroke;
  editor.hidden = !next;
  if (!next) {
    unsent = false;
    return;
  }
  setup = next;
  patchHtml(editor.querySelector(".picture"), next.html);
  editor.style.setProperty("--colour", next.colour);
  editor.style.setProperty("--letters", editor.querySelector(".y-ticks").style.getPropertyValue("--letters"));
  erase.disabled = !next.drawn;
  if (unsent) {
    report();
  } else if (!gesture && answered === sent) {
    points = next.points.map(([x, y]) => [toShare(x, next.x), toShare(y, next.y)]);
    placeHandles();
  }
}

// One drawing is on its way at a time, so a slow connection skips steps and never falls behind.
function report() {
  unsent = answered !== sent;
  if (!unsent) Shiny.setInputValue("explore-drawing", [++sent, points.map(dataPoint)]);
}

function placeHandles() {
  for (const spare of handles().slice(points.length)) spare.remove();
  while (handles().length < points.length) surface.append(document.createElement("button"));
  handles().forEach((handle, index) => {
    const [x, y] = dataPoint(points[index]);
    handle.ariaLabel = `Point ${index + 1} of ${points.length}: x ${x}, y ${y}`;
    handle.style.left = `${100 * points[index][0]}%`;
    handle.style.bottom = `${100 * clamp(points[index][1])}%`;
  });
}

function changed() {
  placeHandles();
  report();
}

function movePoint(index, [across, up]) {
  const [before, after] = [points[index - 1], points[index + 1]];
  const free = before && after && after[0] - before[0] > 2 * LEAST_GAP;
  const x = free ? clamp(across, before[0] + LEAST_GAP, after[0] - LEAST_GAP) : points[index][0];
  points[index] = [x, clamp(up)];
  changed();
}

// The stroke replaces the points that it passes over with evenly spaced ones of its own.
function sketch({ stroke, before }) {
  const reach = stroke.map(([across]) => across);
  const [from, to] = [Math.min(...reach), Math.max(...reach)];
  // A finger seldom reaches the edge, and an end point left behind would make a spike.
  const start = from < END_REACH ? 0 : from;
  const stop = to > 1 - END_REACH ? 1 : to;
  const fresh = [];
  for (let across = 0; across <= 1; across += SKETCH_GAP) {
    if (across > start - SKETCH_GAP / 2 && across <= stop + SKETCH_GAP / 2) {
      fresh.push([across, heightOf(stroke, clamp(across, from, to))]);
    }
  }
  const [first, last] = [fresh[0][0], fresh.at(-1)[0]];
  const kept = before.filter(([across]) => {
    const margin = across === 0 || across === 1 ? 0 : SKETCH_GAP / 2;
    return across < first - margin || across > last + margin;
  });
  if (kept.length + fresh.length > setup.mostPoints) return;
  points = [...kept, ...fresh].sort((a, b) => a[0] - b[0]);
  changed();
}

// Where the stroke last crossed this x.
function heightOf(stroke, across) {
  const end = stroke.findLastIndex(([x], i) => i && (x - across) * (stroke[i - 1][0] - across) <= 0);
  if (end < 0) return stroke[0][1];
  const [[x0, y0], [x1, y1]] = stroke.slice(end - 1, end + 1);
  return x0 === x1 ? y1 : y0 + ((y1 - y0) * (across - x0)) / (x1 - x0);
}

function position({ clientX, clientY }) {
  const box = surface.getBoundingClientRect();
  return [clamp((clientX - box.left) / box.width), clamp((box.bottom - clientY) / box.height)];
}

surface.addEventListener("pointerdown", (event) => {
  if (event.button !== 0 || !event.isPrimary) return;
  surface.setPointerCapture(event.pointerId);
  const index = handles().indexOf(event.target);
  gesture = index >= 0 ? { index } : { stroke: [position(event)], before: points };
  if (gesture.stroke) sketch(gesture);
});

surface.addEventListener("pointermove", (event) => {
  if (!gesture || !event.isPrimary) return;
  if (!gesture.stroke) return movePoint(gesture.index, position(event));
  gesture.stroke.push(position(event));
  trail.setAttribute("points", gesture.stroke.map(([across, up]) => `${across},${1 - up}`).join(" "));
  sketch(gesture);
});

surface.addEventListener("lostpointercapture", ({ target }) => {
  if (target !== surface) return;
  gesture = null;
  trail.setAttribute("points", "");
});

surface.addEventListener("keydown", (event) => {
  const index = handles().indexOf(event.target);
  const step = KEY_STEPS[event.key];
  if (step) {
    const size = event.shiftKey ? 0.05 : 0.01;
    movePoint(index, points[index].map((share, axis) => share + size * step[axis]));
  } else if (["Delete", "Backspace"].includes(event.key) && index > 0 && index < points.length - 1) {
    points.splice(index, 1);
    changed();
  } else {
    return;
  }
  event.preventDefault();
});

erase.addEventListener("click", () => {
  unsent = false;
  Shiny.setInputValue("explore-drawing", [++sent, []]);
});
