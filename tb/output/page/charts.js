// Plots, which Chart.js draws.

const styleValue = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();
const palette = ["#2f74d0", "#e4781b", "#1f9d6b", "#c8467d", "#8a63d2", "#1aa3b8", "#b59a13", "#8c6248", "#d0433c", "#6b7a8d"];
const colourAt = (index) => palette[index % palette.length];
const shapes = ["circle", "triangle", "rect", "rectRot"];
const markHeight = 15;
const dashes = [[], [7, 4], [2, 3], [10, 3, 2, 3]];

/** Draws each point's `margin`, and the chart's `marks`, which are vertical lines with a label. */
const annotations = {
    id: "annotations",
    afterDatasetsDraw(chart, _, { marks = [] }) {
        const { ctx, scales, chartArea } = chart;
        const stroke = (colour, x1, y1, x2, y2) => {
            ctx.strokeStyle = colour;
            ctx.stroke(new Path2D(`M${x1} ${y1}L${x2} ${y2}`));
        };
        ctx.save();
        ctx.lineWidth = 1.25;
        chart.data.datasets.forEach((dataset, index) => {
            for (const { x, y, margin } of chart.isDatasetVisible(index) ? dataset.data : []) {
                if (!margin) continue;
                const across = scales.x.getPixelForValue(x);
                const ends = [y - margin, y + margin].map((end) => Math.min(scales.y.getPixelForValue(end) || Infinity, chartArea.bottom));
                stroke(dataset.borderColor, across, ends[0], across, ends[1]);
                for (const end of ends) stroke(dataset.borderColor, across - 4, end, across + 4, end);
            }
        });
        ctx.setLineDash([4, 3]);
        ctx.fillStyle = styleValue("--text");
        marks.forEach(({ x, label }, index) => {
            const across = scales.x.getPixelForValue(x);
            const onRight = across > (chartArea.left + chartArea.right) / 2;
            stroke(styleValue("--text"), across, markHeight * index, across, chartArea.bottom);
            ctx.textAlign = onRight ? "right" : "left";
            ctx.fillText(label, across + (onRight ? -5 : 5), markHeight * index + 10);
        });
        ctx.restore();
    },
};

/** A chart under its title. It is drawn once the page has given it a size. */
function figure(title, config, height = 330) {
    const canvas = Object.assign(element("canvas"), { role: "img", ariaLabel: title });
    const frame = element("div.canvas", canvas);
    if (typeof Chart === "undefined") return element("p.dim", `${title}: Chart.js was missing when this report was written.`);
    frame.style.height = `${height}px`;
    Object.assign(Chart.defaults, { color: styleValue("--dim"), borderColor: styleValue("--line"), animation: false, maintainAspectRatio: false });
    Object.assign(Chart.defaults.plugins.legend.labels, { usePointStyle: true, boxHeight: 7, boxWidth: 7 });
    Chart.defaults.font.family = "system-ui, sans-serif";
    queueMicrotask(() => canvas.isConnected && new Chart(canvas, { ...config, plugins: [annotations] }));
    return element("div", element("h3", title), frame);
}

function replaceFigures(parent, ...children) {
    for (const canvas of parent.querySelectorAll("canvas")) Chart.getChart(canvas)?.destroy();
    fill(parent, children);
}

/** Whether values are spread more like 1, 2, 4, 8 than like 1, 2, 3, 4. */
function looksLogarithmic(values) {
    const sorted = distinct(values).sort((a, b) => a - b);
    const [least, middle, most] = [sorted[0], sorted[sorted.length >> 1], sorted.at(-1)];
    return sorted.length > 3 && least > 0 && most >= 8 * least && middle - least < 0.43 * (most - least);
}

/** An axis has a `title` and a `unit`, and perhaps `log`, or the `labels` of the places 0, 1, 2 and so on. */
function scaleFor(axis, values) {
    const text = (value) => (axis.labels ? axis.labels[value] : quantity(value, axis.unit, 6));
    const log = axis.log && !axis.labels && values.every((value) => value > 0);
    const scale = { type: log ? "logarithmic" : "linear", title: { display: !!axis.title, text: axis.title }, ticks: { callback: text, maxRotation: 0, autoSkipPadding: 12 } };
    const own = distinct(values).sort((a, b) => a - b);
    const place = (ticks) => (built) => (built.ticks = ticks(built).map((value) => ({ value })));
    if (axis.labels) return { ...scale, min: -0.5, max: axis.labels.length - 0.5, afterBuildTicks: place(() => [...axis.labels.keys()]) };
    if (!log && axis.isSetting && own.length > 1 && own.length <= 8 && !looksLogarithmic(own)) {
        const room = (own.at(-1) - own[0]) / 20;
        return { ...scale, min: own[0] - room, max: own.at(-1) + room, afterBuildTicks: place(() => own) };
    }
    if (!log) {
        const whole = own.every(Number.isInteger);
        return { ...scale, grace: "3%", beginAtZero: own[0] >= 0 && own[0] < 0.3 * own.at(-1), ticks: { ...scale.ticks, precision: whole ? 0 : undefined } };
    }
    const [min, max] = [own[0] / 1.15, own.at(-1) * 1.15];
    const ticks = axis.isSetting && own.length <= 12 ? own : roundTicks(min, max);
    return { ...scale, min, max, afterBuildTicks: place(() => ticks) };
}

function roundTicks(least, most) {
    const factors = most / least > 2000 ? [1] : most / least > 8 ? [1, 2, 5] : [1, 1.2, 1.5, 2, 3, 4, 5, 6, 8];
    const ticks = [];
    for (let power = Math.floor(Math.log10(least)); 10 ** power <= most; ++power) ticks.push(...factors.map((factor) => factor * 10 ** power));
    return ticks.filter((tick) => tick >= least && tick <= most);
}

/**
 * A series has a `label`, a `colour` and `points`, and perhaps the `group` of all labels, `line`, `dash`, `shape`, `hollow` and `size`. A point has
 * `x` and `y`, and perhaps a `margin`, and a function `tip` for more lines of text.
 */
function plot(title, x, y, allSeries, onPick) {
    const series = allSeries.filter((one) => one.points.length > 0);
    const points = series.flatMap((one) => one.points);
    if (points.length === 0) return element("div", element("h3", title), element("p.dim", "No point has a value."));
    const usualSize = points.length > 2000 ? 1.5 : points.length > 200 ? 2.25 : 3.25;
    const datasets = series.map((one) => ({
        label: one.label,
        data: one.line ? [...one.points].sort((a, b) => a.x - b.x) : one.points,
        showLine: !!one.line,
        borderColor: one.colour,
        backgroundColor: one.hollow ? "transparent" : one.colour,
        borderWidth: 1.75,
        borderDash: one.dash,
        pointBorderWidth: one.hollow ? 1.5 : 0,
        pointStyle: one.shape ?? "circle",
        pointRadius: one.size ?? usualSize,
        pointHoverRadius: 7,
        pointHitRadius: 5,
        clip: 8,
    }));
    const valueText = (axis, value) => (axis.labels ? axis.labels[value] : quantity(value, axis.unit));
    const tip = ({ raw }) => [`${valueText(y, raw.y)} at ${x.title} = ${valueText(x, raw.x)}`, ...(raw.tip?.() ?? [])];
    const ends = points.flatMap((point) => (point.margin && !y.log ? [point.y, point.y + point.margin, point.y - point.margin] : point.y));
    const scales = { x: scaleFor(x, points.map((point) => point.x)), y: scaleFor(y, ends) };
    if (!y.log) [scales.y.suggestedMin, scales.y.suggestedMax] = [Math.min, Math.max].map((pick) => ends.reduce((a, b) => pick(a, b)));
    const options = {
        parsing: false,
        scales,
        interaction: { mode: "point" },
        plugins: {
            legend: { display: series.length > 1 && series.length <= 24, position: "bottom", title: { display: !!series[0].group, text: `Coloured by ${series[0].group}` }, labels: { filter: (item) => item.text } },
            tooltip: { filter: (_, index) => index < 3, callbacks: { label: tip } },
        },
        onClick: (_, [hit]) => hit && onPick?.(datasets[hit.datasetIndex].data[hit.index]),
    };
    const legendHeight = options.plugins.legend.display ? 22 * Math.floor(series.length / 5) : 0;
    return figure(title, { type: "scatter", data: { datasets }, options }, 330 + legendHeight);
}

/** A series has a `label`, and `counts` as pairs of cycles and how often they occurred. */
function histogram(title, series, marks = []) {
    const mostBins = 120;
    const values = [...series.flatMap(({ counts }) => counts.map(([value]) => value)), ...marks.map(({ x }) => Math.round(x))];
    const [least, most] = [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b)));
    const width = Math.floor((most - least) / mostBins) + 1;
    const datasets = series.map(({ label, counts }, index) => {
        const total = counts.reduce((sum, [, count]) => sum + count, 0);
        const bins = [...groupBy(counts, ([value]) => value - ((value - least) % width))].map(([from, members]) => {
            const count = members.reduce((sum, [, more]) => sum + more, 0);
            return { x: from + (width - 1) / 2, y: count / total, count };
        });
        // The empty bins at the ends tell the library how wide a bar is.
        const ends = [least - 2 * width, least - width].map((from) => ({ x: from + (width - 1) / 2, y: null }));
        return { label, data: [...ends, ...bins], backgroundColor: colourAt(index), categoryPercentage: 0.9, barPercentage: 1 };
    });
    const frame = element("div");
    const shares = datasets.flatMap((dataset) => dataset.data.map(({ y }) => y)).filter((share) => share);
    const rarest = Math.min(...shares);
    const draw = (log) => {
        const x = { type: "linear", offset: false, min: least - width, max: most + width, grid: { offset: false }, ticks: { precision: 0 }, title: { display: true, text: "cycles" } };
        const y = log ? { ...scaleFor({ log }, [rarest / 2, 0.87]) } : { ticks: {} };
        Object.assign(y, { title: { display: true, text: "share of samples" } }).ticks.callback = percent;
        const label = ({ raw }) => `${quantity(raw.count)} samples, ${percent(raw.y)}`;
        const plugins = { legend: { display: series.length > 1, position: "bottom" }, annotations: { marks: [...marks].sort((a, b) => a.x - b.x) }, tooltip: { callbacks: { label } } };
        replaceFigures(frame, figure(title, { type: "bar", data: { datasets }, options: { scales: { x, y }, plugins, layout: { padding: { top: markHeight * marks.length } } } }), element("div.controls", toggle("Logarithmic, to see the tail", log, draw)));
    };
    draw(rarest < 1e-3);
    return frame;
}

/** Horizontal bars of times. Each has a label, and a part of each of the `parts`, which are a label and values. */
function splitChart(title, labels, parts, unit = "s") {
    const datasets = parts.map(([label, values], index) => ({ label, data: values, backgroundColor: colourAt(index), maxBarThickness: 18 }));
    const scales = {
        x: { stacked: true, ticks: { callback: (value) => quantity(value, unit), maxRotation: 0 } },
        y: { stacked: true, grid: { display: false }, ticks: { autoSkip: false } },
    };
    const tooltip = { callbacks: { label: (item) => `${item.dataset.label}: ${quantity(item.raw, unit)}` } };
    const options = { indexAxis: "y", scales, plugins: { tooltip, legend: { display: parts.length > 1, position: "bottom" } } };
    return figure(title, { type: "bar", data: { labels, datasets }, options }, 80 + 21 * labels.length);
}

/**
 * A plot for each metric against the setting that has most values. A row has `settings`, `name` and `unit`, and each of
 * the `kinds` is a series with a function `value(row)`.
 */
function plotsBySetting(rows, kinds) {
    const mostPlots = 8;
    const valuesOf = (key) => distinct(rows.map((row) => row.settings[key].value));
    const [key] = Object.keys(rows[0]?.settings ?? {}).sort((a, b) => valuesOf(b).length - valuesOf(a).length);
    if (key === undefined || valuesOf(key).length < 2) return null;
    const values = valuesOf(key);
    const labels = values.every((value) => typeof value === "number") ? null : values;
    const x = { title: key, unit: rows.find((row) => row.settings[key].unit)?.settings[key].unit, labels, log: looksLogarithmic(values), isSetting: true };
    const plots = [...groupBy(rows, (row) => row.name)].slice(0, mostPlots).map(([name, own]) => {
        const groups = [...groupBy(own, (row) => settingsText(row.settings, key))];
        const series = kinds.flatMap((kind) =>
            groups.map(([group, members], index) => {
                const place = (row) => (labels ? labels.indexOf(row.settings[key].value) : row.settings[key].value);
                const points = members.map((row) => ({ x: place(row), y: kind.value(row), tip: () => [kind.label, group] }));
                return { ...kind, line: kind.line && !labels, label: index === 0 ? kind.label : "", points: points.filter(({ y }) => y !== null) };
            }),
        );
        const spread = series.flatMap(({ points }) => points.map(({ y }) => y));
        return plot(name, x, { unit: own[0].unit, log: x.log && looksLogarithmic(spread) }, series);
    });
    return element("div.plots", plots);
}
