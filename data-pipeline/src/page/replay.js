// Steps through the games that `replay.rs` lists, by buttons, by the arrow keys or by j and k.

const GLYPHS = "♟♞♝♜♛♚";
/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const games = /** @type {HTMLSelectElement} */ (element("games"));
/** @type {string[][]} Each ply's name and changes. */
let plies = [];
let shown = 0;

/** @param {number} ply */
function show(ply) {
  shown = Math.max(0, Math.min(ply, plies.length - 1));
  /** @type {Map<number, string>} */
  const board = new Map();
  let drawing = "";
  plies.slice(0, shown + 1).forEach(([, changes = ""], number) => {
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
  [...element("moves").children].forEach((move, number) =>
    move.classList.toggle("now", number + 1 === shown),
  );
}

function open() {
  const game = games.selectedOptions[0]?.dataset ?? {};
  plies = (game.plies ?? "").split(" ").map((ply) => ply.split(","));
  const moves = plies
    .slice(1)
    .map(([name = ""], number) =>
      Object.assign(document.createElement("a"), { textContent: name, onclick: () => show(number + 1) }),
    );
  element("moves").replaceChildren(...moves);
  element("note").textContent = game.note ?? "";
  show(Infinity);
}

/** @param {string} key @returns {boolean} Whether it is one of ours. */
function press(key) {
  /** @type {Record<string, number>} */
  const targets = {
    Home: 0,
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
