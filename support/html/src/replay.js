// Steps through the games that `replay.rs` lists, by buttons, by the arrow keys or by j and k.

/**
 * @typedef {{title: string, from: number, plies: string}} Aside
 * @typedef {{mark: string, label: string, text: string, chance: number, expected: number[] | null,
 *   impact: [number, boolean] | null, asides: Aside[]}} Step
 */

const GLYPHS = "♟♞♝♜♛♚";
/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} text @returns {string[][]} Each ply's name and changes. */
const pliesOf = (text) =>
  text
    .trim()
    .split(" ")
    .map((ply) => ply.split(","));
/** @param {string} tag @param {object} properties */
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const games = /** @type {HTMLSelectElement} */ (element("games"));
/** @type {string[][]} */
let plies = [];
/** @type {Step[]} */
let steps = [];
let shown = 0;
/** @type {(Aside & {home: number}) | undefined} The line being shown, and the ply that it is about. */
let aside;

/** @param {string[][]} line */
function drawBoard(line) {
  /** @type {Map<number, string>} */
  const board = new Map();
  let drawing = "";
  line.forEach(([, changes = ""], number) => {
    for (const [, digits, man = "-"] of changes.matchAll(/(\d+)(\D)/g)) {
      const square = Number(digits);
      board.set(square, man);
      if (number === shown && number > 0) {
        drawing += `<path class="last" d="M${10 * (square % 8)} ${70 - 10 * (square >> 3)}h10v10h-10z"/>`;
      }
    }
  });
  for (const [square, man] of board) {
    const glyph = GLYPHS["pnbrqk".indexOf(man.toLowerCase())];
    const place = `x="${10 * (square % 8) + 5}" y="${78.2 - 10 * (square >> 3)}"`;
    if (glyph) drawing += `<text class="${man < "a" ? "w" : "b"}" ${place}>${glyph}\ufe0e</text>`;
  }
  element("men").innerHTML = drawing;
}

/** @param {number} ply */
function show(ply) {
  if (aside && ply <= aside.from) [ply, aside] = [aside.home, undefined];
  const line = aside ? [...plies.slice(0, aside.from + 1), ...pliesOf(aside.plies)] : plies;
  shown = Math.max(0, Math.min(ply, line.length - 1));
  drawBoard(line.slice(0, shown + 1));
  const home = aside?.home ?? shown;
  [...element("moves").children].forEach((move, number) => move.classList.toggle("now", number + 1 === home));
  const now = /** @type {HTMLElement | null} */ (element("moves").querySelector(".now"));
  if (now) element("moves").scrollTop = now.offsetTop - element("moves").offsetTop - 60;
  for (const cursor of document.querySelectorAll(".cursor")) cursor.setAttribute("d", `M${home} 0v100`);
  const buttons = (steps[home]?.asides ?? []).map((own) =>
    make("button", { textContent: own.title, onclick: () => enter({ ...own, home }, own.from + 1) }),
  );
  const where = aside ? `\nIn the line, at ${line[shown]?.[0]}. Esc goes back to the game.` : "";
  element("said").replaceChildren((steps[home]?.text ?? "") + where, ...buttons);
}

/** @param {(Aside & {home: number}) | undefined} line @param {number} ply */
function enter(line, ply) {
  aside = line;
  show(ply);
}

/**
 * @param {string} title @param {string[]} scale The values at the top, the middle and the bottom.
 * @param {string} drawing Plies across, and 100 units down.
 */
function graph(title, scale, drawing) {
  const values = scale.map((value) => `<small>${value}</small>`).join("");
  const holder = make("div", {
    innerHTML: `<h2>${title}</h2><p class="scale">${values}</p>
      <svg viewBox="-.5 -6 ${steps.length} 112" preserveAspectRatio="none" role="img">
      <line x1="-1" x2="${steps.length}" y1="50" y2="50"/>${drawing}<path class="cursor"/></svg>`,
  });
  holder.onclick = ({ clientX }) => {
    const { left, width } = holder.getBoundingClientRect();
    enter(undefined, Math.floor(((clientX - left) / width) * steps.length));
  };
  return holder;
}

function graphs() {
  /** @param {(step: Step) => number | undefined} share */
  const points = (share) =>
    steps.flatMap((step, ply) => [share(step) ?? []].flat().map((own) => `${ply},${100 - 100 * own}`));
  const marks = steps.map(({ mark, label, chance }, ply) =>
    mark ? `<path class="mark ${label}" d="M${ply} ${100 - 100 * chance}h0"/>` : "",
  );
  const curve = `<polyline points="${points(({ chance }) => chance)}"/>${marks.join("")}`;
  const all = steps.length > 1 ? [graph("White's chance to win", ["100%", "50%", "0%"], curve)] : [];
  if (!steps.some(({ expected }) => expected)) return all;
  const [middle, low = [], high = []] = [0, 1, 2].map((part) => points(({ expected }) => expected?.[part]));
  const band = `<polygon class="band" points="${[...low, ...high.reverse()]}"/><polyline points="${middle}"/>`;
  const bars = steps.map(({ impact }, ply) =>
    impact
      ? `<path class="${impact[1] ? "faint" : ""}" d="M${ply - 0.4} 50v${-50 * impact[0]}h.8V50z"/>`
      : "",
  );
  return [
    ...all,
    graph("White's expected score in rollouts", ["1", "0.5", "0"], band),
    graph("Each decision's impact (faint: within the noise)", ["+1", "0", "−1"], bars.join("")),
  ];
}

function open() {
  const game = games.selectedOptions[0]?.dataset ?? {};
  plies = pliesOf(game.plies ?? "");
  steps = JSON.parse(game.steps ?? "[]");
  const moves = plies.slice(1).map(([name = ""], number) =>
    make("a", {
      textContent: name + (steps[number + 1]?.mark ?? ""),
      className: steps[number + 1]?.label ?? "",
      onclick: () => enter(undefined, number + 1),
    }),
  );
  element("moves").replaceChildren(...moves);
  element("graphs").replaceChildren(...graphs());
  element("note").textContent = game.note ?? "";
  enter(undefined, steps.length ? 0 : Infinity);
}

/** @param {string} key @returns {boolean} Whether it is one of ours. */
function press(key) {
  /** @type {Record<string, number | undefined>} */
  const targets = {
    Home: 0,
    Escape: aside && 0,
    ArrowLeft: shown - 1,
    k: shown - 1,
    ArrowRight: shown + 1,
    j: shown + 1,
    End: Infinity,
  };
  const target = targets[key];
  if (target !== undefined) show(target);
  return target !== undefined;
}

games.onchange = open;
document.onkeydown = (event) => event.altKey || event.ctrlKey || event.metaKey || !press(event.key);
for (const button of document.querySelectorAll("button"))
  button.onclick = () => press(button.dataset.key ?? "");
games.selectedIndex = 0;
open();
