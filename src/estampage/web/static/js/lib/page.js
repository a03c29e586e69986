import { svg } from "./dom.js";
import { frameOf } from "./geometry.js";

/** Lay a scan's picture under all else on a stage, whose units become the scan's pixels. */
export function showPage(stage, { key, dpi, box_px: box }) {
  const href = `api/scans/${key}/picture`;
  const earlier = stage.world.querySelector(".page");
  stage.mmPerUnit = 25.4 / dpi;
  stage.extent = () => box;
  if (earlier?.getAttribute("href") === href) return stage.draw();
  earlier?.remove();
  stage.world.prepend(svg("image", { class: "page", href, ...frameOf(box), preserveAspectRatio: "none" }));
  stage.fit();
}
