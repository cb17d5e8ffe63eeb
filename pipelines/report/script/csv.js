// Text that a spreadsheet would run as a formula, or change as a number.
const FRAGILE = /^\s*[=+\-@＝＋－＠]|^0\d+$|^\d{12,}$|^\d+e\d+$/i;

/** A zero-width space keeps a cell as text in any spreadsheet, and `gotogether rules` ignores it. */
function cell(text = "") {
  return text && `"${FRAGILE.test(text) ? "\u200b" : ""}${text.replaceAll('"', '""')}"`;
}

export function downloadCsv(name, columns, records) {
  const lines = [
    columns,
    ...records.map((record) => columns.map((column) => cell(record[column]))),
  ];
  const file = new Blob(["\ufeff", ...lines.map((line) => `${line.join(",")}\r\n`)], {
    type: "text/csv",
  });
  Object.assign(document.createElement("a"), {
    href: URL.createObjectURL(file),
    download: name,
  }).click();
}
