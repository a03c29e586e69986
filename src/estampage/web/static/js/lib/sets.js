// Working sets: choosing one, and making one of any list.

import { get } from "./api.js";
import { button, field, fill, h, quiet } from "./dom.js";
import { decide } from "./log.js";
import { ask } from "./notices.js";
import { filterChoice } from "./properties.js";
import { t } from "./words.js";

export const setOptions = async () =>
  (await get("sets")).map(([name, size]) => [name, `${name} (${size.toLocaleString("en")})`]);

/** A choice that sets `state.working_set`, and then calls `changed`. It shows only while there are sets. */
export function setFilter(state, changed) {
  const element = h("span", { class: "row filters", hidden: true });
  let drawn;
  element.refresh = async () => {
    const options = await setOptions();
    const name = state.working_set;
    if (name && !options.some(([one]) => one === name)) options.push([name, name]);
    if (drawn === (drawn = JSON.stringify([options, name]))) return;
    fill(element, filterChoice(state, changed, "working_set", t("Working set"), options));
    element.hidden = !options.length;
  };
  element.refresh().catch(() => {});
  return element;
}

/** Stop filtering by a set that has been deleted or renamed meanwhile. */
export async function dropLostSet(state) {
  if (state.working_set && !(await get("sets")).some(([name]) => name === state.working_set)) state.working_set = "";
}

/** Resolves to the set's exact name. */
export const addToSet = async (name, fragments) => (await decide("POST", "sets/add", { name, fragments })).name;

/** Ask for a set, new or old, and put some fragments into it. */
export async function askToSave(fragments, suggested = "") {
  const names = (await get("sets")).map(([value]) => h("option", { value }));
  const name = h("input", { name: "name", list: "set-names", required: true, autocomplete: "off", value: suggested });
  const content = [
    field(t("A new or an existing working set"), name),
    h("datalist", { id: "set-names" }, names),
    quiet(t("Fragments: {total}", { total: new Set(fragments).size })),
  ];
  const submit = ({ name }) => addToSet(name, fragments);
  ask(t("Save to a set"), content, { confirm: t("Save"), submit });
  name.select();
}

/** `list()` gives the keys or ids of the fragments, or a promise of them. */
export const saveButton = (list, properties = {}) =>
  button(t("Save to a set"), async () => askToSave(await list()), properties);

/** Ask for a set's new name, or delete it. `done` is told its name from now on, which may be empty. */
export function askToEdit(name, done) {
  const remove = async () => {
    await decide("POST", "sets/delete", { name });
    dialog.close();
    done("");
  };
  const content = [
    field(t("Name"), h("input", { name: "new_name", required: true, value: name })),
    h("div", { class: "row" }, button(t("Delete the set"), remove), quiet(t("Its fragments stay in the collection."))),
  ];
  const submit = async ({ new_name }) => done((await decide("POST", "sets/rename", { name, new_name })).name);
  const dialog = ask(t("Working set"), content, { confirm: t("Save"), submit });
}
