// The rules sheet as it would be after the merchandiser's changes. They outlast a reload.
import { redraw } from "./address.js";
import { key, nameOf, products, sheet, sizes } from "./data.js";

export const draft = { added: [], removed: [], ...stored() };

function stored() {
  try {
    return JSON.parse(localStorage.getItem(key));
  } catch {
    return null; // Storage is switched off: changes last as long as the tab.
  }
}

function save() {
  try {
    localStorage.setItem(key, JSON.stringify(draft));
  } catch {}
  redraw();
}

export const draftedRules = () => [
  ...sheet.rules.filter((_, at) => !draft.removed.includes(at)),
  ...draft.added,
];

export function addRule(rule) {
  const same = (other) =>
    sheet.columns.every((name) => name === "note" || other[name] === rule[name]);
  if (!draftedRules().some(same)) draft.added.push(rule);
  save();
}

export function dropAdded(rule) {
  draft.added.splice(draft.added.indexOf(rule), 1);
  save();
}

export function toggleRemoved(at) {
  draft.removed = draft.removed.includes(at)
    ? draft.removed.filter((x) => x !== at)
    : [...draft.removed, at];
  save();
}

/** The new rule, if any, with this action that applies to the pair. */
export function addedFor(action, driver, row) {
  const pair = {
    driver_id: products.product_id[driver],
    product_id: products.product_id[row],
    brand: products.brand[row],
  };
  const applies = (rule) =>
    Object.entries(pair).every(([name, value]) => !rule[name] || rule[name] === value);
  return draft.added.find((rule) => rule.action === action && applies(rule));
}

/** The ids pinned to a driver, but for those whose rule has ended. */
export function pinsOf(driver, rules = draftedRules()) {
  const today = new Date().toLocaleDateString("sv");
  const own = rules.filter(
    (rule) => rule.action === "pin" && rule.driver_id === products.product_id[driver],
  );
  return own.filter((rule) => !(rule.end < today)).map((rule) => rule.product_id);
}

function areSubstitutes(a, b) {
  const lists = (x, y) => products.substitutes[x]?.includes(products.product_id[y]);
  return (
    (products.family[a] !== null && products.family[a] === products.family[b]) ||
    lists(a, b) ||
    lists(b, a)
  );
}

/** Why `gotogether rules` would refuse this pin or never show it, or null. */
export function pinProblem(driver, row) {
  const pinned = pinsOf(driver)
    .map((id) => products.product_id.indexOf(id))
    .filter((other) => other >= 0);
  const rival = [driver, ...pinned].find((other) => areSubstitutes(other, row));
  if (row === driver) return "This is the product itself.";
  if (products.category[row] === null) return "It has left the catalog.";
  if (pinned.includes(row)) return "It is pinned already.";
  if (products.barred[row]) return `It would not be shown: ${products.barred[row]}.`;
  if (rival !== undefined) return `It is a variant or substitute of ${nameOf(rival)}.`;
  if (pinned.length >= sizes[products.category[driver]])
    return "Every slot is pinned. Remove a pin under Rules.";
  return null;
}
