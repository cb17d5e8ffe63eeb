import { products, rowOf, rows } from "./data.js";

/** Words between single spaces, without case, accents, apostrophes or punctuation. */
function fold(text) {
  const plain = text
    .replace(/[®™]/g, "")
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\p{M}'’‘`]/gu, "");
  return ` ${plain.replace(/[^\p{L}\p{N}]+/gu, " ").trim()} `;
}

let index;

function buildIndex() {
  const folded = new Map();
  const shared = (text) => folded.get(text) ?? folded.set(text, fold(text ?? "")).get(text);
  const own = rows.map((row) => fold(`${products.title[row] ?? ""} ${products.product_id[row]}`));
  const all = own.map(
    (text, row) => text + shared(products.brand[row]) + shared(products.product_type[row]),
  );
  return { own, all };
}

/** A word of the query, in the singular or the plural. */
function forms(word) {
  const stems =
    word.length > 3
      ? [word.replace(/s$/, ""), word.replace(/(?<=[osxh])es$/, ""), word.replace(/ies$/, "y")]
      : [];
  return [...new Set([word, ...stems, `${word}s`, `${word}es`, word.replace(/y$/, "ies")])].map(
    (form) => ` ${form} `,
  );
}

/**
 * The products that have every word: as a whole word of the title, then of the brand or type, then
 * as the start of a word, then anywhere. Best sellers lead each group, and an exact id leads all.
 */
export function find(query) {
  const { own, all } = (index ??= buildIndex());
  const words = fold(query).split(" ").filter(Boolean);
  const wholes = words.map(forms);
  const hasWhole = (text, word) => wholes[word].some((form) => text.includes(form));
  const tests = [
    (row) => words.every((_, at) => hasWhole(own[row], at)),
    (row) => words.every((_, at) => hasWhole(all[row], at)),
    (row) => words.every((word, at) => all[row].includes(` ${word}`) || hasWhole(all[row], at)),
    () => true,
  ];
  const [exact, groups] = [rowOf(query.trim()), tests.map(() => [])];
  // From the start of a word, letters may be parted by a space: "cocacola" finds Coca-Cola.
  const loose = words.map((word) => RegExp(`${word}| ${[...word].join(" ?")} `, "u"));
  const hasAll = (text) => loose.every((pattern, at) => pattern.test(text) || hasWhole(text, at));
  for (const row of words.length ? rows : []) {
    if (row !== exact && hasAll(all[row])) groups[tests.findIndex((test) => test(row))].push(row);
  }
  return (exact < 0 ? [] : [exact]).concat(...groups);
}
