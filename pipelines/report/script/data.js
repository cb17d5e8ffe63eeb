// What `payload.py` packed. A product is its row number, and rows run from best seller to worst.
import { byId } from "./dom.js";

async function unpack(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return new Response(
    new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")),
  ).json();
}

export const { products, slots, changes, sheet, sizes, key } = await unpack(
  byId("payload").textContent,
);
export const rows = [...products.product_id.keys()];
export const nameOf = (row) => products.title[row] ?? products.product_id[row];
export const changeOf = new Map(changes.map((change) => [change.driver, change]));

const slotLists = rows.map(() => []);
slots.driver.forEach((row, slot) => slotLists[row].push(slot));
export const slotsOf = (row) => slotLists[row];

export const timesOffered = new Uint32Array(rows.length);
for (const row of slots.product) timesOffered[row]++;

/** The product with this id, in another letter case if need be, or -1. */
export function rowOf(id) {
  const [exact, lower] = [products.product_id.indexOf(id), id.toLowerCase()];
  if (exact >= 0) return exact;
  const others = rows.filter((row) => products.product_id[row].toLowerCase() === lower);
  return others.length === 1 ? others[0] : -1;
}
