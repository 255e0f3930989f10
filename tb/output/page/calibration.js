// The report of a calibration. Its data is calibration.json.

const errorOf = (row, key) => (row[key] === null || row.measured === 0 ? null : row[key] / row.measured - 1);
const rows = data.measurements.map((row) => ({ ...row, name: row.metric, errorBefore: errorOf(row, "before"), errorAfter: errorOf(row, "after") }));
const errors = [["in the fit", data.error.fitted], ["held out", data.error.held_out]].filter(([, error]) => error.cases > 0);
const measured = (heldOut) => ({ hollow: true, size: 5.5, value: (row) => (row.held_out === heldOut ? row.measured : null) });

heading(data.title, data.notes.join(" "), errors.map(([name, { before, after }]) =>
    chip(`error ${name}: ${percent(before)} \u2192 ${percent(after) || "no result"}`, after !== null && after <= before ? "good" : "bad")));
section("Warnings", data.warnings.map((warning) => element("div.finding", element("p", warning))));
section("Fitted values", table([
    textColumn("key", "name"),
    numberColumn("before", "before"),
    numberColumn("fitted", "fitted"),
    numberColumn("95% confidence", "ci95", (margin, row) => (margin === null ? "unknown" : `\u00b1 ${quantity(margin, row.unit, 2)}`)),
    numberColumn("searched from", "least"),
    numberColumn("to", "most"),
], data.parameters), commandBox(data.command));
section("The twin and the measurements", plotsBySetting(rows, [
    { label: "before", colour: styleValue("--dim"), line: true, dash: dashes[1], size: 0, value: (row) => row.before },
    { label: "fitted", colour: colourAt(0), line: true, size: 2, value: (row) => row.after },
    { label: "measured", colour: styleValue("--text"), ...measured(false) },
    { label: "measured, held out", colour: colourAt(1), shape: "rectRot", ...measured(true), size: 7 },
]));
section("Measurements", table([
    numberColumn("line", "line", (line) => line),
    { title: "settings", value: (row) => settingsText(row.settings) },
    textColumn("metric", "name"),
    numberColumn("measured", "measured"),
    numberColumn("before", "before"),
    numberColumn("error", "errorBefore", signedPercent),
    numberColumn("fitted", "after"),
    numberColumn("error", "errorAfter", signedPercent),
    { title: "use", value: (row) => (row.held_out ? "held out" : "in the fit") },
], rows));
