// The report of a comparison. Its data is comparison.json.

const inGroup = (group) => data.figures.filter((figure) => figure.group === group);
const beyond = data.figures.filter((figure) => !figure.within_tolerance);

function figuresTable(figures) {
    const value = (number, row) => (number === null ? "none" : quantity(number, row.unit, 6));
    return table([
        { title: "settings", value: (row) => settingsText(row.settings) },
        textColumn("figure", "name"),
        numberColumn("A", "a", value),
        numberColumn("B", "b", value),
        numberColumn("change", "change", (share) => (share === 0 ? "same" : signedPercent(share))),
        textColumn("tolerance", "tolerance", "number"),
        { title: "verdict", value: (row) => row.tolerance && (row.within_tolerance ? "ok" : "differs"), show: (row) => row.tolerance && verdict(row.within_tolerance, "ok", "differs") },
    ], figures);
}

function changesChart() {
    const mostBars = 25;
    const changed = inGroup("metric").filter((figure) => figure.change).sort((a, b) => Math.abs(b.change) - Math.abs(a.change)).slice(0, mostBars);
    if (changed.length === 0) return null;
    const labels = changed.map((one) => `${settingsText(one.settings)} ${one.name}`);
    const datasets = [{ data: changed.map((one) => one.change), maxBarThickness: 18, backgroundColor: changed.map((one) => styleValue(one.within_tolerance ? "--accent" : "--bad")) }];
    const scales = { x: { ticks: { callback: signedPercent, maxRotation: 0 } }, y: { grid: { display: false }, ticks: { autoSkip: false } } };
    const plugins = { legend: { display: false }, tooltip: { callbacks: { label: ({ raw }) => signedPercent(raw) } } };
    const title = data.reference === "a" ? "The largest changes from A to B" : "The largest changes from B to A";
    return figure(title, { type: "bar", data: { labels, datasets }, options: { indexAxis: "y", scales, plugins } }, 50 + 21 * labels.length);
}

const sides = ["a", "b"].map((side, index) => {
    const style = side === data.reference ? { hollow: true, shape: "rectRot", size: 6 } : { line: true };
    return { label: `${side.toUpperCase()}: ${data[side]}`, colour: colourAt(index), value: (row) => row[side], ...style };
});

heading("A comparison", data.notes.join(" "), chip(data.status, toneOf(data.status)), sides.map((side) => chip(side.label)),
    chip(`${quantity(beyond.length)} of ${quantity(data.figures.length)} figures beyond their tolerance`));
section("Problems", data.problems.slice(0, 100).map((problem) => element("p.bad", problem)));
section("Curves", plotsBySetting(inGroup("metric"), sides));
section("Metrics", changesChart(), figuresTable(inGroup("metric")));
section("Distributions", data.histograms.length > 0 && element("div.plots",
    data.histograms.slice(0, 8).map((both) => histogram(both.name, sides.map((side) => ({ label: side.label, counts: side.value(both) })))),
    figuresTable(inGroup("distribution"))));
section("Configuration that differs", table([textColumn("key", "key"), textColumn("A", "a"), textColumn("B", "b")], data.configuration));
section("Counters that differ", figuresTable(inGroup("counter").filter((counter) => counter.a !== counter.b)));
