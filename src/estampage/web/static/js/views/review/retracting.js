// Taking a verdict back from a list of joins.

import { button } from "../../lib/dom.js";
import { decide } from "../../lib/log.js";
import { t } from "../../lib/words.js";

/** A button that retracts a `verdict`, as the server described it. `title` names the pair. */
export const retractButton = (verdict, title) =>
  button(
    t("Retract"),
    () => decide("POST", "verdicts", { ...verdict, ruling: "retracted" }),
    { class: "plain push", title },
  );
