// Asking what to block or pin.
import { nameOf, products } from "./data.js";
import { button, byId, count, element, fill } from "./dom.js";
import { addRule, pinProblem } from "./draft.js";
import { facts } from "./labels.js";
import { find } from "./search.js";

const PIN_CHOICES = 8;

function ask(heading, build) {
  const [dialog, note] = [byId("dialog"), element("input", { name: "note", autocomplete: "off" })];
  const choice = (rule, ...content) => {
    const onclick = () => {
      dialog.close();
      addRule({ ...rule, note: note.value.trim() });
    };
    return element("button.choice", { type: "button", onclick }, ...content);
  };
  fill(
    dialog,
    element("h2", { id: "question" }, heading),
    element("label.quiet", "Note for the rules sheet (optional)", note),
    build(choice),
    button("Cancel", null, () => dialog.close()),
  ).showModal();
}

/** Without a `driver`, the product is blocked in all bundles. */
export function askBlock(row, driver) {
  const [action, id, brand] = ["block", products.product_id[row], products.brand[row]];
  ask(`Block ${nameOf(row)}`, (choice) => [
    driver !== undefined &&
      choice(
        { action, driver_id: products.product_id[driver], product_id: id },
        `Only beside ${nameOf(driver)}`,
      ),
    choice({ action, product_id: id }, "In every bundle"),
    brand && choice({ action, brand }, `The whole brand ${brand}`),
  ]);
}

export function askPin(driver) {
  ask(`Pin to ${nameOf(driver)}`, (choice) => {
    const option = (row) => {
      const rule = {
        action: "pin",
        driver_id: products.product_id[driver],
        product_id: products.product_id[row],
      };
      const problem = pinProblem(driver, row);
      const content = [
        nameOf(row),
        facts(row, "brand", "category"),
        problem && element("p.problem", problem),
      ];
      return Object.assign(choice(rule, content), { disabled: Boolean(problem) });
    };
    const options = element("div.choices");
    const list = (text) => {
      const found = find(text);
      const rest =
        found.length > PIN_CHOICES && `${count(found.length - PIN_CHOICES)} more: add a word.`;
      const remark = text.trim() && !found.length ? "No product has those words." : rest;
      fill(options, found.slice(0, PIN_CHOICES).map(option), remark && element("p.quiet", remark));
    };
    const oninput = ({ target }) => list(target.value);
    const search = element("input", { type: "search", autofocus: true, oninput });
    return [element("label.quiet", "Product, by title or id", search), options];
  });
}
