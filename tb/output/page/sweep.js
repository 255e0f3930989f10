// The report of a sweep. A row is an array of cells, and then the point's details.

const numbered = (list) => (list ?? []).map((column, index) => ({ ...column, index, margin: list[index + 1]?.role === "margin" ? index + 1 : null }));
const columns = numbered(data.columns);
const withRole = (role) => columns.filter((column) => column.role === role);
const named = (name) => columns.find((column) => column.name === `metric:${name}`) ?? columns.find((column) => column.name === name.replaceAll("$", "").trim());
const own = (name) => columns.find((column) => column.name === name && !["key", "metric"].includes(column.role));
const cell = (row, name) => row[own(name)?.index];
const detailsOf = (row) => row[columns.length];
const searched = data.search === null ? null : withRole("key").at(-1);
const keys = withRole("key").filter((key) => key !== searched);
const measures = [...(searched ? [searched] : []), ...withRole("metric")];
const valuesOf = new Map(keys.map((key) => [key, distinct(data.rows.map((row) => row[key.index]))]));
for (const [key, values] of valuesOf) if (key.unit !== null) values.sort((a, b) => a - b);

const keyText = (key, value) => (key.unit === "" ? `${value ?? ""}` : quantity(value, key.unit));
const placeText = (row, some = withRole("key")) => some.map((key) => `${key.name}=${keyText(key, row[key.index])}`).join("  ");
const tipOf = (row) => () => [`point ${row[0]}: ${placeText(row)}`];
const hasMeasured = (column) => data.rows.some((row) => row[column.index] !== null);
const optionsOf = (some) => some.map((column) => [column.name, column]);

function axisFor(column, log) {
    return { title: column.name, unit: column.unit, log, isSetting: valuesOf.has(column), labels: column.unit === null ? valuesOf.get(column) : null };
}

function pointsOf(rows, x, y) {
    const place = (column, row) => (column.unit === null ? valuesOf.get(column)?.indexOf(row[column.index]) : row[column.index]) ?? null;
    const all = rows.map((row) => ({ x: place(x, row), y: place(y, row), margin: row[y.margin], row, tip: tipOf(row) }));
    return all.filter((point) => point.x !== null && point.y !== null);
}

const pickedPoint = element("div");

function pick(row, scroll = true) {
    const { pool } = data.shared;
    const details = detailsOf(row);
    const status = cell(row, "status");
    const figures = data.headline.map(named).filter((column) => column && row[column.index] !== null);
    fill(pickedPoint,
        element("div.chips", chip(`point ${row[0]}: ${status}`, toneOf(status)), withRole("key").map((key) => chip(placeText(row, [key]))),
            figures.map((column) => chip(`${column.name} = ${quantity(row[column.index], column.unit)}`))),
        cell(row, "note") && element("p.bad", cell(row, "note")),
        commandBox(`${cell(row, "command")} --wave`),
        details && diagram(pool[details.platform], details.resources.map(([name, share]) => [...pool[name], share])));
    if (scroll) pickedPoint.scrollIntoView({ block: "nearest", behavior: "smooth" });
}

const pickPoint = (point) => point.row && pick(point.row);

/** The points of a few lines are rings that grow, so that those which coincide all show. */
const ringed = (index, count) => (index > 0 && count <= 6 && data.rows.length < 40 ? { hollow: true, size: 3 + 1.4 * index } : {});

/** Curves of some metrics against one key, with a line for each combination of the other keys. */
class Curves {
    frame = element("div");
    fixed = new Map();

    constructor() {
        const byVariety = [...keys].sort((a, b) => (b.unit !== null) - (a.unit !== null) || valuesOf.get(b).length - valuesOf.get(a).length);
        const chosen = (name) => keys.find((key) => key.name === name);
        this.colour = chosen(data.plot.lines);
        this.setX(chosen(data.plot.x) ?? byVariety[0]);
        const headline = (data.plot.y ?? data.headline).map(named).filter((column) => measures.includes(column));
        if (!data.plot.y) headline.sort((a, b) => !a.doc - !b.doc); // a formula may be of the keys alone
        this.shown = distinct(searched && !data.plot.y ? [searched] : headline).slice(0, 4);
    }

    setX(key) {
        [this.x, this.logX] = [key, key.unit !== null && looksLogarithmic(valuesOf.get(key))];
        this.fixed.delete(key);
    }

    seriesOf(rows, y) {
        const mostLines = 24;
        const free = keys.filter((key) => key !== this.x && !this.fixed.has(key) && valuesOf.get(key).length > 1);
        const colour = free.includes(this.colour) ? this.colour : free[0];
        const rank = (key, row) => (key ? valuesOf.get(key).indexOf(row[key.index]) : 0);
        const others = free.filter((key) => key !== colour);
        const lines = groupBy(rows, (row) => JSON.stringify(free.map((key) => row[key.index])));
        if (lines.size <= mostLines && !data.sampled) {
            return [...lines.values()].map((members, index) => ({
                label: placeText(members[0], free) || "twin",
                colour: colourAt(rank(colour, members[0])),
                dash: dashes[rank(others[0], members[0]) % dashes.length],
                shape: shapes[rank(others[0], members[0]) % shapes.length],
                ...ringed(index, lines.size),
                line: this.x.unit !== null,
                points: pointsOf(members, this.x, y),
            }));
        }
        return colour ? this.bands(rows, colour, y) : [{ label: "twin", colour: colourAt(0), points: pointsOf(rows, this.x, y) }];
    }

    /** Too many lines would hide each other, so these are bare points, coloured by ranges of one key. */
    bands(rows, key, y) {
        const values = valuesOf.get(key);
        const size = values.length > 10 ? Math.ceil(values.length / 6) : 1;
        const ranks = new Map(values.map((value, rank) => [value, Math.floor(rank / size)]));
        const groups = [...groupBy(rows, (row) => ranks.get(row[key.index]))].sort(([a], [b]) => a - b);
        return groups.map(([band, members]) => {
            const ends = distinct([values[band * size], values[Math.min((band + 1) * size, values.length) - 1]]);
            const colour = size > 1 ? `hsl(${255 - 46 * band} 62% 48%)` : colourAt(band);
            return { group: key.name, label: ends.map((end) => quantity(end, key.unit, size > 1 ? 3 : 6)).join(" to "), colour, points: pointsOf(members, this.x, y) };
        });
    }

    plotOf(rows, y) {
        const series = this.seriesOf(rows, y);
        const points = series.flatMap((one) => one.points);
        const published = pointsOf(rows, this.x, own("point")).flatMap((point) => {
            const figures = (detailsOf(point.row)?.published ?? []).filter(([metric]) => metric === y.name);
            return figures.map(([, value, source]) => ({ ...point, margin: null, y: value, tip: () => [`published in ${data.shared.pool[source].slice(0, 90)}`] }));
        });
        const failed = points.filter(({ row }) => cell(row, "status") !== "passed");
        const marks = [
            { label: "published", colour: styleValue("--text"), shape: "rectRot", hollow: true, size: 6.5, points: published },
            { label: "did not pass", colour: styleValue("--bad"), shape: "crossRot", hollow: true, size: 7, points: failed.map((point) => ({ ...point, margin: null })) },
        ];
        const title = y === searched ? searchTitle : y.name + (y.doc ? `: ${y.doc}` : "");
        return plot(title, axisFor(this.x, this.logX), { unit: y.unit, log: this.logY, labels: y.unit === null ? [] : null }, [...series, ...marks], pickPoint);
    }

    controls() {
        const then = (change) => (value) => (change(value), this.draw());
        const others = keys.filter((key) => key !== this.x && valuesOf.get(key).length > 1);
        const fixing = (key) => {
            const options = [["all", undefined], ...valuesOf.get(key).map((value) => [keyText(key, value), value])];
            return chooser(key.name, options, this.fixed.get(key), then((value) => (value === undefined ? this.fixed.delete(key) : this.fixed.set(key, value))));
        };
        const flip = (y) => y && (this.shown = this.shown.includes(y) ? this.shown.filter((other) => other !== y) : [...this.shown, y]);
        const listed = measures.filter(hasMeasured).map((y) => [(this.shown.includes(y) ? "\u2713 " : "") + y.name, y]);
        return element("div.controls",
            chooser("Plots", [["add or remove", null], ...listed], null, then(flip)),
            keys.length > 1 && chooser("Across", optionsOf(keys), this.x, then((key) => this.setX(key))),
            others.length > 1 && chooser("Colour", optionsOf(others), this.colour, then((key) => (this.colour = key))),
            others.filter((key) => valuesOf.get(key).length <= 100).map(fixing),
            toggle("log x", this.logX, then((on) => (this.logX = on))),
            toggle("log y", this.logY, then((on) => (this.logY = on))));
    }

    draw() {
        const rows = data.rows.filter((row) => [...this.fixed].every(([key, value]) => row[key.index] === value));
        replaceFigures(this.frame, this.controls(), element("div.plots", this.shown.map((y) => this.plotOf(rows, y))));
        return this.frame;
    }
}

function paretoPart() {
    const objectives = [...data.minimize, ...data.maximize].map(named);
    const front = data.rows.filter((row) => cell(row, "pareto")).sort((a, b) => compareValues(a[objectives[0].index], b[objectives[0].index]));
    const goals = [...data.minimize.map((text) => `least ${text}`), ...data.maximize.map((text) => `most ${text}`)].join(", ");
    const frame = element("div");
    const draw = (x, y) => {
        const feasible = (row) => cell(row, "feasible") ?? cell(row, "status") === "passed";
        const beaten = data.rows.filter((row) => feasible(row) && !cell(row, "pareto"));
        const series = [
            { label: "on the front", colour: colourAt(1), size: 5.5, line: objectives.length === 2, points: pointsOf(front, x, y) },
            { label: "beaten", colour: colourAt(0), points: pointsOf(beaten, x, y) },
            { label: "not feasible", colour: styleValue("--dim"), shape: "crossRot", hollow: true, points: pointsOf(data.rows.filter((row) => !feasible(row)), x, y) },
        ];
        const axis = (column) => axisFor(column, valuesOf.has(column) && looksLogarithmic(valuesOf.get(column)));
        const choosers = [chooser("Across", optionsOf(objectives), x, (other) => draw(other, y)), chooser("Up", optionsOf(objectives), y, (other) => draw(x, other))];
        replaceFigures(frame, objectives.length > 2 && element("div.controls", choosers), plot("", axis(x), axis(y), series, pickPoint));
    };
    if (objectives.length > 1) draw(objectives[0], objectives[1]);
    const listing = table(tableColumns(distinct([own("point"), ...withRole("key"), ...objectives])), front, pick, 12);
    return [
        element("p.dim", goals + (data.require.length > 0 ? `; with ${data.require.join(" and ")}` : "")),
        element("div.plots", objectives.length > 1 && frame, listing ?? element("p.bad", "No point is feasible.")),
    ];
}

/** The runs of the searches, which show what happens on both sides of a limit. */
function triedPart() {
    const runColumns = numbered(data.run_columns);
    const ofRuns = (column) => runColumns.find((other) => other.name === column.name);
    const groups = [...groupBy(data.runs, (row) => row[0]).values()].slice(0, palette.length);
    const series = (y) => groups.map((rows, index) => {
        const points = rows.map((row) => ({ x: row[ofRuns(searched).index], y: row[ofRuns(y).index] }));
        return { label: placeText(rows[0], keys), colour: colourAt(index), line: data.repeat === 1, points: points.filter((point) => point.y !== null) };
    });
    const shown = data.headline.map(named).filter((y) => y && y !== searched).slice(0, 2);
    return searched.unit !== null && element("div.plots", shown.map((y) => plot(y.name, axisFor(searched), { unit: y.unit }, series(y))));
}

function tableColumns(some) {
    const shows = {
        key: (value, column) => keyText(column, value),
        status: (value) => element(`span.${toneOf(value)}`, value),
        feasible: (value) => (value ? "yes" : "no"),
        pareto: (value) => (value ? "\u2605" : ""),
    };
    return some.map((column) => ({
        title: column.name,
        hint: column.doc,
        style: column.unit === null ? "" : "number",
        value: (row) => row[column.index],
        show: (row) => {
            const text = shows[column.role]?.(row[column.index], column) ?? quantity(row[column.index], column.unit);
            return row[column.margin] ? [text, element("span.dim", ` \u00b1 ${quantity(row[column.margin], column.unit, 2)}`)] : text;
        },
    }));
}

const searchTitle = `The last ${data.search} at which ${data.while.join(" and ") || "the run passes"}`;
const settings = Object.entries(data.settings).filter(([, value]) => value && !value.includes("\n"));
const thinned = data.rows.length < data.points ? ` This page shows ${quantity(data.rows.length)} of the points; sweep.csv has all.` : "";
const repeats = data.repeat > 1 ? ` Values are means of ${data.repeat} seeds, with their 95% confidence intervals.` : "";

heading(data.title, `${data.description || `A sweep of ${data.scenario}.`}${repeats}${thinned}`,
    Object.entries(data.statuses).map(([status, count]) => chip(`${quantity(count)} ${status}`, toneOf(status))),
    settings.map(([name, value]) => chip(`${name} = ${value}`)));
section("Curves", keys.length > 0 && new Curves().draw());
if (searched && keys.length === 0) section(searchTitle, element("h1", keyText(searched, data.rows[0][searched.index]) || "No limit was found"));
section("What the search tried", searched && triedPart());
section("Pareto front", own("pareto") && paretoPart());
section("One point", element("p.dim", `Click a point or a row. Its command runs it again with a waveform${data.directory && `, from ${data.directory}`}.`), pickedPoint);
pick(data.rows.find((row) => cell(row, "pareto")) ?? data.rows.find(detailsOf) ?? data.rows[0], false);
section("Findings", data.shared.findings.map((finding) => findingBox(finding, `at ${quantity(finding.points)} of the points; at point ${finding.point}:`)));
const leading = columns.filter((column) => !["metric", "margin", "text"].includes(column.role));
const rest = columns.filter((column) => column.role !== "margin" && column !== own("command"));
section("All points", table(tableColumns(distinct(present([leading, data.headline.map(named), own("bottleneck"), rest]))), data.rows, pick));
