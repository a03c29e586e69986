import { svg } from "./dom.js";
import { frameOf } from "./geometry.js";

/** Lay a scan's picture under all else on a stage, whose units become its pixels. Fit shows `focus`. */
export function showPage(stage, { key, mm_per_px: mmPerPx, box_px: box, unscaled }, focus = box) {
  const href = `api/scans/${key}/picture`;
  const earlier = stage.world.querySelector(".page");
  stage.mmPerUnit = mmPerPx;
  stage.ruler.hidden = Boolean(unscaled);
  stage.extent = () => focus;
  if (earlier?.getAttribute("href") === href) return stage.draw();
  earlier?.remove();
  stage.world.prepend(svg("image", { class: "page", href, ...frameOf(box), preserveAspectRatio: "none" }));
  stage.fit();
}
