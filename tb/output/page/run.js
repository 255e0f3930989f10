// The report of one run. Its data is result.json, and what only the summary has.

const [result, more] = data;
const meanings = new Map(more.meanings.map((meaning) => [meaning.name, meaning]));
const metrics = Object.entries(result.metrics).map(([name, metric]) => ({ name, ...metric, ...meanings.get(name) }));

function metricsTable() {
    const rows = metrics.map((metric) => {
        const figure = result.published.find((one) => one.metric === metric.name);
        const error = figure?.published ? metric.value / figure.published - 1 : null;
        return { ...metric, figure, published: figure?.published ?? null, role: figure?.role, error };
    });
    const judge = ({ figure }) => figure && verdict(figure.within_tolerance, "ok", figure.known_miss ? "known miss" : "miss");
    return table([
        textColumn("metric", "name"),
        numberColumn("twin", "value"),
        numberColumn("published", "published"),
        numberColumn("error", "error", signedPercent),
        { title: "", value: (row) => row.figure?.within_tolerance, show: judge },
        textColumn("role", "role"),
        textColumn("meaning", "doc", "prose"),
    ], rows);
}

function histogramOf({ name, clock, counts }) {
    const inCycles = result.published.filter(({ metric }) => metric.startsWith(`${name}.cycles.`) && !metric.endsWith(".std"));
    const marks = inCycles.map(({ metric, published }) => ({ x: published, label: `published ${metric.split(".").at(-1)} ${published}` }));
    return histogram(`${name}, in cycles of ${quantity(clock, "Hz")}`, [{ label: name, counts }], marks);
}

function splits() {
    const mostBars = 60;
    const column = (rows, key) => rows.map((row) => row[key]);
    const legs = result.critical_path;
    const hops = result.hops.slice(0, mostBars);
    const wholes = groupBy(metrics.filter((metric) => metric.part_of && metric.value), (metric) => metric.part_of);
    return [
        legs.length > 0 && splitChart("A job's critical path", column(legs, "stage"),
            [["served", column(legs, "service_s")], ["waited", column(legs, "waiting_s")], ["rest", column(legs, "rest_s")]]),
        [...wholes].map(([whole, parts]) => splitChart(whole, column(parts, "name"), [[whole, column(parts, "value")]], parts[0].unit)),
        result.phases.length > 0 && splitChart("Phases", column(result.phases, "name"), [["time", column(result.phases, "time_s")]]),
        hops.length > 0 && splitChart(`A packet's mean time on the way to each port${hops.length < result.hops.length ? `, of the first ${mostBars}` : ""}`, column(hops, "where"),
            [["moving", hops.map((hop) => hop.mean_s - hop.waiting_s)], ["queued", column(hops, "waiting_s")]]),
    ];
}

function framesPart({ sent, delivered, in_flight, dropped, drops }) {
    const sum = `${quantity(sent)} sent = ${quantity(delivered)} delivered + ${quantity(in_flight)} in flight + ${quantity(dropped)} dropped`;
    return sent > 0 && [element("p", sum), table([textColumn("dropped at", "where"), textColumn("reason", "reason"), numberColumn("frames", "count")], drops)];
}

const grid = (figures) => present(figures).length > 0 && element("div.plots", figures);
const pairsTable = (titles, object, column) => table([textColumn(titles[0], 0), column(titles[1], 1)], Object.entries(object));
const variables = Object.entries(result.config.vars ?? {}).filter(
    ([name, value]) => typeof value === "string" && value && !value.includes("\n") && !more.idle_variables.includes(name));

heading(result.config.title, `${result.scenario}, with seed ${result.seed}: ${quantity(result.simulated_time_s, "s", 4)} simulated`,
    chip(result.status, toneOf(result.status)), variables.map(([name, value]) => chip(`${name} = ${value}`)));
section("Missed expectations", result.expectations.filter((check) => !check.holds).map((check) => element("p.bad", `${check.expect}, but that is ${check.evaluated}`)));
section("Findings", result.findings.map((finding) =>
    findingBox(finding, `${finding.count > 1 ? `${quantity(finding.count)} times from` : "at"} ${quantity(finding.time_s, "s", 4)}`)));
section("The platform, and how busy its parts were", diagram(result.config.platform, result.resources.map((load) => [load.where, load.resource, load.utilization])));
section("Figures", metricsTable(), distinct(result.published.map((figure) => figure.source)).map((source) => element("p.dim", `Published in: ${source}`)));
section("Distributions", grid(more.histograms.map(histogramOf)));
section("Where the time went", grid(splits()));
for (const [title, text] of more.sections) section(title, text && element("pre", text.replace(/\u001b\[\d+m/g, "")));
section("Frames", framesPart(result.frames));
foldedSection("Resources", table([textColumn("where", "where"), textColumn("resource", "resource"), numberColumn("busy", "utilization", percent)], result.resources));
foldedSection("Queues", table([textColumn("where", "where"), numberColumn("peak", "peak"), numberColumn("capacity", "capacity")], result.queues));
foldedSection("Counters", pairsTable(["counter", "count"], result.counters, numberColumn));
foldedSection("Parameters", pairsTable(["parameter", "value"], result.config.set, textColumn));
