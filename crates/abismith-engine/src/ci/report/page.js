// @ts-check
"use strict";
{
  const form = /** @type {HTMLFormElement} */ (document.querySelector("form"));
  const body = /** @type {HTMLElement} */ (document.querySelector("tbody"));
  const [name, mark, order, shown] = ["name", "mark", "order", "shown"].map(
    (id) => /** @type {HTMLInputElement} */ (document.getElementById(id)),
  );
  const rows = [...body.querySelectorAll("tr")].map((element) => ({
    element,
    name: (element.cells[0].firstChild?.textContent ?? "").toLowerCase(),
    marks: (element.dataset.marks ?? "").split(" "),
    seconds: Number(element.dataset.seconds),
    size: Number(element.dataset.size),
  }));
  /** @type {Record<string, (one: typeof rows[0], other: typeof rows[0]) => number>} */
  const orders = {
    "": () => 0,
    name: (one, other) => one.name.localeCompare(other.name),
    seconds: (one, other) => other.seconds - one.seconds,
    size: (one, other) => other.size - one.size,
  };

  const filter = () => {
    const typed = name.value.trim().toLowerCase();
    let count = 0;
    for (const row of rows) {
      const passes = row.name.includes(typed) && (!mark.value || row.marks.includes(mark.value));
      row.element.hidden = !passes;
      count += Number(passes);
    }
    shown.value = count < rows.length ? `${count.toLocaleString("en")} of ${rows.length.toLocaleString("en")}` : "";
  };
  const sort = () => {
    body.replaceChildren();
    for (const row of [...rows].sort(orders[order.value])) body.append(row.element);
    body.closest("main")?.scrollTo({ top: 0 });
  };

  name.addEventListener("input", filter);
  mark.addEventListener("change", filter);
  order.addEventListener("change", sort);
  form.addEventListener("submit", (event) => event.preventDefault());
  addEventListener("keydown", (event) => {
    if (event.key === "Escape" && document.querySelector("section:target")) location.hash = "-";
  });
  form.hidden = false;
}
