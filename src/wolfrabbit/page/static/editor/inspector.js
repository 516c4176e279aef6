// Lists the things on the plan, and shows the selected one's numbers, which can be typed.

import { $, make, write } from "../feed.js";
import { startOf } from "./checks.js";
import { nameOf, newCorners, things } from "./drawing.js";
import { givenStart, removable } from "./edits.js";
import { bounds, distance, rectangle, resize, shift, sides, stretch, tidy } from "./geometry.js";
import { centreOf } from "./handles.js";
import { reveal } from "./viewport.js";
import { commit, edited, onChange, select, selectedCorner, selection, shown, turnTo, work } from "./work.js";

const FARTHEST = 1e5; // metres, as in a game file
const MAX_ROWS = 40; // corners that are listed at once
const DEGREE = Math.PI / 180;
const UNITS = { metres: { "": 1, m: 1, cm: 0.01, mm: 0.001 }, degrees: { "": 1, "°": 1, deg: 1 } };

let fields = []; // { input, get }
const built = {}; // what each part of the panel was last built for

/** Reads 4.27, 4,27 or 427 cm. It returns NaN for anything else. */
function parse(text, units) {
  const [, number, unit] = text.trim().toLowerCase().replace("−", "-").match(/^([-+]?(?:\d+[.,]?\d*|[.,]\d+))\s*(\S*)$/) ?? [];
  return tidy(Number(number?.replace(",", ".")) * units[unit], 9);
}

/** Returns an input that shows `get(thing)` of the selected thing, and enters a number with `set(thing, number)`. */
function field(name, get, set, { isLength = false, unit = "metres" } = {}) {
  const input = Object.assign(make("input"), { ariaLabel: name, autocomplete: "off", spellcheck: false }), { id } = work.selected;
  input.oninput = () => input.setCustomValidity("");
  input.onchange = () => {
    const value = parse(input.value, UNITS[unit]);
    if (!(Math.abs(value) <= FARTHEST) || (isLength && value <= 0)) {
      input.setCustomValidity(`Type a number of ${unit}${isLength ? " above 0" : ""}, such as ${unit === "metres" ? 4.27 : 90}.`);
      return input.reportValidity();
    }
    input.defaultValue = input.value;
    commit(edited(id, (thing) => set(thing, value)));
    revealSelection();
  };
  fields.push({ input, get });
  return input;
}

function labelled(name, ...rest) {
  const label = make("label", name);
  label.append(field(name, ...rest));
  return label;
}

function revealSelection() {
  const thing = selection();
  reveal(thing?.corners ?? (thing && startOf(thing) ? [centreOf(thing)] : []));
}

function robotFields() {
  const part = (i, unit = 1) => [
    (robot) => startOf(robot) && tidy(givenStart(robot)[i] / unit, unit === 1 ? 9 : 1),
    (robot, value) => (robot.start = givenStart(robot).with(i, unit === 1 ? value : tidy(value * unit, 4))),
  ];
  return [labelled("x", ...part(0)), labelled("y", ...part(1)), labelled("Heading °", ...part(2, DEGREE), { unit: "degrees" })];
}

/** Typing a size for a shape that is not yet drawn makes it a square, at the boundary's lower left. */
function shapeFields() {
  const edge = (shape, i) => (shape.corners.length ? bounds(shape.corners)[i] : NaN);
  const size = (i) => [(shape) => tidy(edge(shape, i + 2) - edge(shape, i)), (shape, value) => {
    const [x, y] = [0, 1].map((each) => edge(work.drawing.shapes[0], each) || 0);
    if (shape.corners.length) resize(shape.corners, "xy"[i], value);
    else shape.corners = newCorners(rectangle({ x, y }, { x: tidy(x + value), y: tidy(y + value) }));
    Object.assign(work, { tool: "select", unfinished: [] });
  }, { isLength: true }];
  const side = (i) => [(shape) => edge(shape, i), (shape, value) => shift(shape.corners, ...[0, 0].with(i, value - edge(shape, i)))];
  return [labelled("Width", ...size(0)), labelled("Depth", ...size(1)), labelled("Left", ...side(0)), labelled("Bottom", ...side(1))];
}

function cornerRow({ id }, index) {
  const row = make("tr"), name = `Corner ${index + 1}`;
  const coordinate = (axis) => field(`${name} ${axis}`, ({ corners }) => corners[index][axis], ({ corners }, value) => (corners[index][axis] = value));
  const length = field(`Side ${index + 1}`, ({ corners }) => tidy(distance(...sides(corners)[index]), 3),
    ({ corners }, value) => stretch(corners, index, value), { isLength: true });
  row.append(make("th", index + 1));
  for (const input of [coordinate("x"), coordinate("y"), length]) row.appendChild(make("td")).append(input);
  row.dataset.corner = id;
  row.addEventListener("focusin", () => select(work.selected.id, id));
  return row;
}

function chip(thing) {
  const button = make("button", nameOf(shown(), thing), thing.role ?? "");
  button.dataset.thing = thing.id;
  button.onclick = () => {
    turnTo(thing.id);
    revealSelection();
  };
  return button;
}

/** A part of the panel is built again only when it lists other things, so that the focus stays where it is. */
function isOutdated(part, listed) {
  const last = built[part];
  built[part] = listed.join();
  return built[part] !== last;
}

function showThings() {
  const all = things(shown());
  if (isOutdated("things", all.map(({ id }) => id))) $("things").replaceChildren(...all.map(chip));
  for (const button of $("things").children) button.ariaPressed = button.dataset.thing === work.selected.id;
}

function showSelection() {
  const thing = selection(), corners = thing?.corners ?? [];
  $("selection").hidden = !thing;
  if (!thing) return;
  const first = MAX_ROWS * Math.floor(Math.max(0, corners.indexOf(selectedCorner())) / MAX_ROWS), listed = corners.slice(first, first + MAX_ROWS);
  if (isOutdated("numbers", [thing.id])) {
    fields = [];
    $("numbers").replaceChildren(...(thing.corners ? shapeFields() : robotFields()));
  }
  if (isOutdated("corners", [thing.id, first, ...listed.map(({ id }) => id)])) {
    $("corners").replaceChildren(...listed.map((corner, i) => cornerRow(corner, first + i)));
  }
  fields = fields.filter(({ input }) => input.isConnected);
  for (const { input, get } of fields) {
    const value = get(thing), isBeingTyped = input === document.activeElement && input.value !== input.defaultValue;
    if (isBeingTyped) continue;
    const isSelected = input === document.activeElement && input.selectionEnd - input.selectionStart === input.value.length;
    input.value = input.defaultValue = Number.isFinite(value) ? value : "";
    if (isSelected) input.select(); // so that typing still replaces it
    input.setCustomValidity("");
  }
  for (const row of $("corners").children) row.ariaCurrent = row.dataset.corner === work.selected.corner;
  write($("selection-name"), `${nameOf(shown(), thing)}, in metres`);
  for (const label of [...$("numbers").children].slice(2)) label.hidden = thing.corners?.length === 0;
  $("corner-table").hidden = !corners.length;
  $("remove").hidden = !removable();
  write($("remove"), `Delete ${removable()}`);
  $("choose").hidden = !thing.start;
}

$("choose").onclick = () => commit(edited(work.selected.id, (robot) => (robot.start = null)));
onChange(() => work.drawing && (showThings(), showSelection()));
