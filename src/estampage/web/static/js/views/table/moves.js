// A move is the difference between two states of a light table. Undoing it leaves all else as it now is.

import { idOf } from "../../lib/scene.js";

const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/** Each piece stands under its id, beside the table's other fields. */
const spread = ({ pieces, ...fields }) => ({
  ...fields,
  ...Object.fromEntries(pieces.map((piece) => [`piece ${idOf(piece)}`, piece])),
  order: pieces.map(idOf),
});

/** Gives the values that `undo` and `redo` set. Null takes a piece off. */
export function moveBetween(...states) {
  const [before, after] = states.map(spread);
  const changed = Object.keys({ ...before, ...after }).filter((name) => !isSame(before[name], after[name]));
  const values = (state) => Object.fromEntries(changed.map((name) => [name, state[name] ?? null]));
  return changed.length ? structuredClone({ undo: values(before), redo: values(after) }) : null;
}

/** Gives a table's content with the values of a move. */
export function withValues(content, values) {
  const { order, ...state } = structuredClone({ ...spread(content), ...values });
  const [pieces, fields] = [[], {}];
  for (const [name, value] of Object.entries(state)) {
    if (!name.startsWith("piece ")) fields[name] = value;
    else if (value) pieces.push(value);
  }
  const placeOf = (piece) => (order.includes(idOf(piece)) ? order.indexOf(idOf(piece)) : order.length);
  return { ...fields, pieces: pieces.sort((a, b) => placeOf(a) - placeOf(b)) };
}
