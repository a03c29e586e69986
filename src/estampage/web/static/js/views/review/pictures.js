// The pictures of a card: stitched pieces, two scans laid on each other, or just the two.

import { get, send } from "../../lib/api.js";
import { button, fill, h, svg, toggle } from "../../lib/dom.js";
import { boxOf } from "../../lib/geometry.js";
import { Scene } from "../../lib/scene.js";
import { Stage } from "../../lib/stage.js";
import { t } from "../../lib/words.js";

const BLINK_MS = 600;
const KEPT = 8;
/** The least share of the scan's own resolution at which the seam is shown. */
const CLOSE_DETAIL = 0.75;
const MODES = [
  ["beside", t("Side by side"), "S"],
  ["lines", t("Overlay"), "O"],
  ["blink", t("Blink"), "B"],
];

/** Wrap a reading about a card, so that the last few answers are kept. One that failed is asked for again. */
function remembering(read) {
  const kept = new Map();
  return (card) => {
    const name = JSON.stringify([card.id, card.seen, card.b_to_a]);
    const forget = (error) => {
      kept.delete(name);
      throw error;
    };
    if (!kept.has(name)) kept.set(name, read(card).catch(forget));
    if (kept.size > KEPT) kept.delete(kept.keys().next().value);
    return kept.get(name);
  };
}

/** Each kind of picture can `load` a card ahead of time, and `show` one that is loaded. */
function stitched() {
  const front = new Stage(t("Stitched picture"), { margin: 40 });
  const close = new Stage(t("The seam"), { keys: false, margin: 14 });
  const back = new Stage(t("Other side"), { keys: false, margin: 40 });
  const [scene, closeScene, backScene] = [front, close, back].map((stage) => new Scene(stage));
  const seam = svg("g", { class: "seam" });
  const classOf = (pieces) => (piece) => ["a", "b"][pieces.indexOf(piece)] ?? "";
  const hasBacks = (card) => (card.a ? card.a.backs.length || card.b.backs.length : true);
  const switching = (label, name, key, pressed) => {
    const flip = (on) => (one.ariaPressed = element.classList.toggle(name, on));
    const one = toggle(label, flip, { key, pressed });
    return one;
  };
  const marks = h("div", { class: "floating" }, switching(t("Mark"), "marked", "S", true));
  const wholes = h("div", { class: "wholes" }, front.element, back.element);
  const element = h("div", { class: "stitched marked" }, wholes, close.element);
  front.world.append(seam);
  front.element.append(marks);
  close.element.append(h("div", { class: "floating" }, switching(t("Enlarge"), "enlarged", "Z", false)));
  close.element.classList.add("close");
  back.hint.textContent = t("Other side");

  function showSeam(card) {
    const box = boxOf(card.seam.flat());
    const finest = Math.min(card.a.mm_per_px, card.b.mm_per_px);
    element.classList.toggle("upright", box[3] - box[1] > box[2] - box[0]);
    closeScene.show(card.close, { classOf: classOf(card.close) });
    close.leastFitted = CLOSE_DETAIL / finest / devicePixelRatio;
    close.extent = () => box.map((edge, at) => edge + (at < 2 ? -4 : 4));
    close.fit();
  }

  return {
    load: (card) => Promise.all([scene.load(card.pieces), closeScene.load(card.close ?? [])]),
    expire: () => [scene, closeScene, backScene].forEach((one) => one.expire()),
    async show(card) {
      const sides = classOf(card.a ? card.pieces : []);
      scene.show(card.pieces, { classOf: sides });
      fill(
        seam,
        [...(card.seam ?? []), ...(card.other_seams ?? [])].map((points) => svg("polyline", { points })),
        (card.completed_signs ?? []).map((points) => svg("polygon", { points, class: "whole-sign" })),
      );
      marks.hidden = close.element.hidden = !card.close?.length;
      if (card.close?.length) showSeam(card);
      front.fit();
      back.element.hidden = !(card.a && hasBacks(card));
      backScene.show([]);
      if (!hasBacks(card)) return;
      await backScene.load(card.pieces, { turned: true });
      if (scene.pieces !== card.pieces) return;
      back.element.hidden = !card.pieces.some(backScene.hasBack);
      backScene.show(card.pieces, { turned: true, classOf: sides });
      back.fit();
    },
    element,
  };
}

function apart() {
  const element = h("div", { class: "apart" });
  const picture = (scan) => h("img", { src: `api/scans/${scan.key}/picture`, alt: scan.label });
  return { load: () => {}, show: ({ a, b }) => fill(element, picture(a), picture(b)), element };
}

function overlaid() {
  const stage = new Stage(t("Overlay"));
  const layer = svg("g", { class: "overlay" });
  const modes = h("div", { class: "segments floating" });
  let mode = "beside";
  let shown, blinking;
  stage.world.append(layer);
  stage.element.append(modes);
  stage.ruler.hidden = true;

  function draw(chosen) {
    mode = chosen;
    const { card, size, pictures: hrefs } = shown;
    const [width, height] = size;
    const image = (name, x = 0) => svg("image", { href: hrefs[name], x, width, height, class: name });
    const a = image("a");
    const b = image("b", mode === "beside" ? 1.03 * width : 0);
    const name = (side) => h("span", { class: side }, card[side].label);
    const blink = () => {
      if (!layer.isConnected) return clearInterval(blinking);
      fill(stage.hint, name(b.classList.toggle("absent") ? "a" : "b"));
    };
    clearInterval(blinking);
    fill(layer, mode === "lines" ? image("both") : [a, b]);
    fill(stage.hint, name("a"), name("b"));
    if (mode === "blink") blinking = setInterval(blink, BLINK_MS);
    const choice = ([own, label, key]) =>
      button(label, () => draw(own), { key, "aria-pressed": own === mode });
    fill(modes, MODES.map(choice));
    stage.extent = () => [0, 0, mode === "beside" ? 2.03 * width : width, height];
    stage.fit();
  }

  const element = h("div", { class: "pictures" });
  const unlaid = apart();
  return {
    load: remembering(({ a, b }) => get(`overlays/${a.key}/${b.key}`)),
    show(card, { overlay }) {
      fill(element, overlay ? stage.element : unlaid.element);
      shown = { card, ...overlay };
      return overlay ? draw(mode) : unlaid.show(card);
    },
    element,
  };
}

/** Gives, for a card, the kind of picture that suits it. Loading gives a pair's `context`, and any `overlay`. */
export function pictureKinds() {
  const kinds = { stitched: stitched(), overlaid: overlaid(), apart: apart() };
  const contextOf = remembering(({ kind, a, b, b_to_a: pose }) =>
    send("POST", "pairs/context", { kind, a: a.key, b: b.key, b_to_a: pose }),
  );
  const kindOf = (card) => {
    const kind = card.pieces?.length
      ? kinds.stitched
      : card.kind === "duplicate"
        ? kinds.overlaid
        : kinds.apart;
    const load = async () => {
      const [own, context] = await Promise.all([kind.load(card), card.a && contextOf(card)]);
      return { context, overlay: kind === kinds.overlaid && own };
    };
    return { ...kind, load };
  };
  return Object.assign(kindOf, { expire: kinds.stitched.expire });
}
