// The rules in force and the new ones, and the sheet that holds both.
import { downloadCsv } from "./csv.js";
import { products, sheet } from "./data.js";
import { button, byId, counted, element } from "./dom.js";
import { draft, draftedRules, dropAdded, toggleRemoved } from "./draft.js";
import { link, tag } from "./labels.js";

function ruleLine(rule, state, action) {
  const cell = (column) => {
    const row = column.endsWith("_id") ? products.product_id.indexOf(rule[column]) : -1;
    const label = { driver_id: "beside", product_id: "" }[column] ?? column.replaceAll("_", " ");
    return element("span", element("span.quiet", label), " ", row < 0 ? rule[column] : link(row));
  };
  const filled = [...new Set(["product_id", ...sheet.columns])].filter(
    (name) => name !== "action" && rule[name],
  );
  return element(
    `article.rule${state === "to be removed" ? ".struck" : ""}`,
    tag({ block: "blocked", pin: "pinned" }[rule.action] ?? "withheld", rule.action),
    element("div.cells", filled.map(cell)),
    element("span.quiet", state),
    action,
  );
}

export function rulesView() {
  const added = draft.added.map((rule) =>
    ruleLine(
      rule,
      "new",
      button("Undo", null, () => dropAdded(rule)),
    ),
  );
  const inForce = sheet.rules.map((rule, at) => {
    const [state, text] = draft.removed.includes(at)
      ? ["to be removed", "Keep"]
      : ["in force", "Remove"];
    return ruleLine(
      rule,
      state,
      button(text, null, () => toggleRemoved(at)),
    );
  });
  return {
    title: ["Rules"],
    status: `${counted(sheet.rules.length, "rule")} in force, ${draft.added.length} new, ${draft.removed.length} to be removed`,
    content: [...added, ...inForce],
  };
}

byId("download").addEventListener("click", () =>
  downloadCsv("rules.csv", sheet.columns, draftedRules()),
);
