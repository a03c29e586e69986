// The pictures of a card: stitched pieces, two scans laid on each other, or just the two.

import { get } from "../../lib/api.js";
import { button, fill, h, svg, toggle } from "../../lib/dom.js";
import { Scene } from "../../lib/scene.js";
import { Stage } from "../../lib/stage.js";
import { t } from "../../lib/words.js";

const BLINK_MS = 600;
const KEPT_OVERLAYS = 8;
const MODES = [
  ["beside", t("Side by side"), "S"],
  ["lines", t("Overlay"), "O"],
  ["blink", t("Blink"), "B"],
];

/** Each kind of picture can `load` a card ahead of time, and `show` one that is loaded. */
function stitched() {
  const front = new Stage(t("Stitched picture"));
  const back = new Stage(t("Other side"), { keys: false });
  const scene = new Scene(front);
  const backScene = new Scene(back);
  const seam = svg("polyline", { class: "seam" });
  const classOf = (card) => (piece) => (card.a ? (["a", "b"][card.pieces.indexOf(piece)] ?? "") : "");
  const hasBacks = (card) => (card.a ? card.a.backs.length && card.b.backs.length : true);
  const marks = toggle(
    t("Seam"),
    (on) => {
      element.classList.toggle("marked", on);
      marks.ariaPressed = on;
    },
    { key: "S", pressed: true },
  );
  const element = h("div", { class: "pair marked" }, front.element, back.element);
  front.world.append(seam);
  front.element.append(h("div", { class: "floating" }, marks));
  back.hint.textContent = t("Other side");

  return {
    load: (card) => scene.load(card.pieces),
    async show(card) {
      scene.show(card.pieces, { classOf: classOf(card) });
      seam.setAttribute("points", card.seam ?? "");
      marks.hidden = !card.seam;
      front.fit();
      back.element.hidden = !(card.a && hasBacks(card));
      backScene.show([]);
      if (!hasBacks(card)) return;
      await backScene.load(card.pieces, { turned: true });
      if (scene.pieces !== card.pieces) return;
      back.element.hidden = card.pieces.filter(backScene.hasBack).length < 2;
      backScene.show(card.pieces, { turned: true, classOf: classOf(card) });
      back.fit();
    },
    element,
  };
}

function overlaid() {
  const stage = new Stage(t("Overlay"));
  const overlays = new Map();
  const layer = svg("g", { class: "overlay" });
  const modes = h("div", { class: "segments floating" });
  let mode = "beside";
  let shown, blinking;
  stage.world.append(layer);
  stage.element.append(modes);
  stage.ruler.hidden = true;

  function draw(chosen) {
    mode = chosen;
    const { card, size, ...hrefs } = shown;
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

  function load({ id, a, b }) {
    if (!overlays.has(id)) overlays.set(id, get(`overlays/${a.key}/${b.key}`));
    if (overlays.size > KEPT_OVERLAYS) overlays.delete(overlays.keys().next().value);
    return overlays.get(id);
  }

  return {
    load,
    show: (card, pictures) => {
      shown = { card, ...pictures };
      draw(mode);
    },
    element: stage.element,
  };
}

function apart() {
  const element = h("div", { class: "pair apart" });
  const picture = (scan) => h("img", { src: `api/scans/${scan.key}/picture`, alt: scan.label });
  return { load: async () => {}, show: ({ a, b }) => fill(element, picture(a), picture(b)), element };
}

/** Gives, for a card, the kind of picture that suits it. */
export function pictureKinds() {
  const kinds = { stitched: stitched(), overlaid: overlaid(), apart: apart() };
  return (card) => (card.pieces?.length ? kinds.stitched : card.evidence ? kinds.overlaid : kinds.apart);
}
