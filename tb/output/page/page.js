"use strict";
// What all reports are made of. Text enters the page only as text nodes, and never as markup.

const data = JSON.parse(document.getElementById("data").textContent);
const page = document.querySelector("main");

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `kind` is a tag, perhaps with classes: "span.chip.good". */
function element(kind, ...children) {
    const [tag, ...classes] = kind.split(".");
    const made = document.createElement(tag);
    made.className = classes.join(" ");
    made.append(...present(children));
    return made;
}

function fill(parent, ...children) {
    parent.replaceChildren(...present(children));
}

/** A section without a body is left out. */
function section(title, ...body) {
    if (present(body).length > 0) page.append(element("section", element("h2", title), body));
}

function foldedSection(title, ...body) {
    if (present(body).length > 0) page.append(element("section", element("details", element("summary", title), body)));
}

function heading(title, description, ...chips) {
    page.append(element("h1", title), element("p.dim", description), element("div.chips", chips));
}

const chip = (text, tone = "") => element(`span.chip.${tone}`, text);
const toneOf = (status) => (status === "passed" ? "good" : ["pending", "interrupted"].includes(status) ? "warm" : "bad");
const distinct = (values) => [...new Set(values)];

function groupBy(items, keyOf) {
    const groups = new Map();
    for (const item of items) {
        const key = keyOf(item);
        if (!groups.has(key)) groups.set(key, []);
        groups.get(key).push(item);
    }
    return groups;
}

const numberFormats = new Map();

function digitsOf(value, digits) {
    if (value !== 0 && Math.abs(value) < 1e-4) return value.toExponential(digits - 1).replace(/\.?0+e/, "e");
    if (!numberFormats.has(digits)) numberFormats.set(digits, new Intl.NumberFormat("en", { maximumSignificantDigits: digits }));
    return Math.abs(value) >= 10 ** digits ? Math.round(value).toLocaleString("en") : numberFormats.get(digits).format(value);
}

/** A value in its base unit, with a fitting prefix. */
function quantity(value, unit, digits = 5) {
    if (typeof value !== "number") return value ?? "";
    if (!unit) return digitsOf(value, digits);
    const scale = (base, prefixes, first) => {
        const fitting = value === 0 ? 0 : Math.floor(Math.log(Math.abs(value)) / Math.log(base) + 1e-9);
        const power = Math.min(Math.max(fitting, first), first + prefixes.length - 1);
        return `${digitsOf(value / base ** power, digits)} ${prefixes[power - first]}${unit === "bit/s" ? "b/s" : unit}`;
    };
    if (unit === "s") return scale(1000, ["p", "n", "\u00b5", "m", ""], -4);
    if (unit === "B" && value % 1024 === 0) return scale(1024, ["", "Ki", "Mi", "Gi", "Ti"], 0);
    if (["Hz", "bit/s", "B/s", "/s"].includes(unit)) return scale(1000, ["", "k", "M", "G", "T"], 0);
    return `${digitsOf(value, digits)} ${unit}`;
}

const percent = (share) => (share === null ? "" : `${digitsOf(100 * share, 3)}%`);
const signedPercent = (share) => (share > 0 ? "+" : "") + percent(share);
const verdict = (holds, good, bad) => element(holds ? "span.good" : "span.bad", holds ? good : bad);

/** "payload=64 B gap=0", from settings that each have a value and a unit. */
function settingsText(settings, without) {
    const shown = Object.entries(settings).filter(([key]) => key !== without);
    return shown.map(([key, { value, unit }]) => `${key}=${unit ? quantity(value, unit) : value}`).join(" ");
}

function button(label, onclick) {
    return Object.assign(element("button", label), { onclick });
}

/** `options` are pairs of a text and the value that `choose` gets. */
function chooser(label, options, chosen, choose) {
    const select = element("select", options.map(([text]) => element("option", text)));
    select.selectedIndex = Math.max(0, options.findIndex(([, value]) => value === chosen));
    select.onchange = () => choose(options[select.selectedIndex][1]);
    return element("label", `${label} `, select);
}

function toggle(label, checked, change) {
    const box = Object.assign(element("input"), { type: "checkbox", checked, onchange: () => change(box.checked) });
    return element("label", box, ` ${label}`);
}

function commandBox(command) {
    const code = element("code", command);
    const copy = () => {
        getSelection().selectAllChildren(code);
        navigator.clipboard?.writeText(command).catch(() => {});
    };
    return element("div.command", code, button("Copy", copy));
}

function findingBox(finding, when) {
    const title = element("h3", finding.code, element("span.dim", ` in ${finding.where}, ${when}`));
    return element("div.finding", title, element("p", finding.message));
}

const textOrder = new Intl.Collator("en", { numeric: true }).compare;

/** Missing values come last, whichever the direction. */
function compareValues(a, b, direction = 1) {
    const [noA, noB] = [a, b].map((value) => value === null || value === undefined || value === "");
    if (noA || noB) return noA - noB;
    return direction * (typeof a === "number" && typeof b === "number" ? a - b : textOrder(a, b));
}

/**
 * A table that sorts by a click on a title, and shows a long list a page at a time. A column has a `title` and a
 * `value(row)`, and perhaps `show(row)`, `hint` and a class `style`. One that is empty throughout is left out.
 */
function table(allColumns, allRows, onPick, pageSize = 50) {
    if (allRows.length === 0) return null;
    const columns = allColumns.filter((column) => allRows.some((row) => (column.value(row) ?? "") !== ""));
    const sorted = [...allRows];
    const [body, position] = [element("tbody"), element("span")];
    let [rows, first, wanted, picked] = [sorted, 0, "", null];

    const line = (row) => {
        const cells = columns.map((column) => element(`td.${column.style ?? ""}`, (column.show ?? column.value)(row)));
        const made = element(`tr.${onPick ? "pickable" : ""}.${row === picked ? "picked" : ""}`, cells);
        if (onPick) made.onclick = () => (onPick((picked = row)), turnTo(first));
        return made;
    };
    const turnTo = (start) => {
        if (start < 0 || (start > 0 && start >= rows.length)) return;
        first = start;
        fill(body, rows.slice(first, first + pageSize).map(line));
        fill(position, `${Math.min(first + 1, rows.length)} to ${first + body.rows.length} of ${quantity(rows.length)}`);
    };
    const refresh = () => {
        const has = (row) => columns.some((column) => `${column.value(row) ?? ""}`.toLowerCase().includes(wanted));
        rows = wanted ? sorted.filter(has) : sorted;
        turnTo(0);
    };
    const titles = columns.map((column) => {
        const title = Object.assign(element(`th.${column.style ?? ""}`, column.title), { title: column.hint ?? "", tabIndex: 0 });
        title.onclick = () => {
            const direction = title.ariaSort === "ascending" ? -1 : 1;
            for (const other of titles) other.ariaSort = null;
            title.ariaSort = direction > 0 ? "ascending" : "descending";
            sorted.sort((a, b) => compareValues(column.value(a), column.value(b), direction));
            refresh();
        };
        title.onkeydown = (event) => event.key === "Enter" && title.click();
        return title;
    });
    const filter = Object.assign(element("input"), { type: "search", placeholder: "Filter" });
    filter.oninput = () => ((wanted = filter.value.toLowerCase()), refresh());
    const pager = [filter, button("Previous", () => turnTo(first - pageSize)), button("Next", () => turnTo(first + pageSize)), position];
    refresh();
    const whole = element("table", element("thead", element("tr", titles)), body);
    return element("div", allRows.length > pageSize && element("div.controls", pager), element("div.scroll", whole));
}

const textColumn = (title, key, style) => ({ title, value: (row) => row[key], style });
const numberColumn = (title, key, show = (value, row) => quantity(value, row.unit)) => ({
    title,
    value: (row) => row[key],
    show: (row) => show(row[key], row),
    style: "number",
});
