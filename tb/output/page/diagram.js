// A platform as boxes and wires, with how busy each was.

const box = { width: 176, gapAcross: 118, gapDown: 16, head: 40, row: 24, mostLoads: 4 };

function drawn(kind, attributes, ...children) {
    const made = document.createElementNS("http://www.w3.org/2000/svg", kind);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.append(...present(children));
    return made;
}

const ownerOf = (path) => path.trim().split(".")[0];
const loadTone = (share) => (share >= 0.9 ? "bad" : share >= 0.7 ? "warm" : "busy");
const shortened = (text, most) => (text.length > most ? `\u2026${text.slice(1 - most)}` : text);

/** Of die0, die1 and so on, the busiest stands for all. */
function withManyAsOne(loads) {
    return [...groupBy(loads, ({ name }) => name.replace(/\d+$/, ""))].flatMap(([stem, alike]) =>
        alike.length > 3 ? { name: `${stem} (top of ${alike.length})`, share: Math.max(...alike.map(({ share }) => share)) } : alike);
}

/** A load is [where, resource, utilization], and the bottleneck comes first. */
function graphOf(platform, loads) {
    const nodes = new Map();
    const node = (name, model = "") => nodes.get(name) ?? nodes.set(name, { name, model, loads: [], next: [] }).get(name);
    for (const [name, { model }] of Object.entries(platform.components)) node(name, model);
    const links = Object.entries(platform.links ?? {}).map(([name, { between }]) => [name, between]);
    const connections = (platform.connect ?? []).map((text) => ["", text.split("->")]);
    const wires = [...links, ...connections].map(([name, ends]) => ({ name, ends: ends.map((end) => node(ownerOf(end))), loads: [] }));
    loads.forEach(([where, resource, share], rank) => {
        const owner = ownerOf(where);
        // A device that is plugged in nowhere gets a host and a slot that the platform does not list.
        const device = !nodes.has(owner) && nodes.get(owner.replace(/_(slot|host)$/, ""));
        if (device && !wires.some((wire) => wire.name === owner || wire.name === `${device.name}_slot`))
            wires.push({ name: `${device.name}_slot`, ends: [node(`${device.name}_host`, "host"), device], loads: [] });
        const holder = wires.find((wire) => wire.name === owner) ?? node(owner, "workload");
        holder.loads.push({ name: `${where}.${resource}`.slice(owner.length + 1), share });
        holder.worst ||= rank === 0 && share >= 0.4;
    });
    for (const { ends } of wires) ends.forEach((end, side) => end.next.push(ends[1 - side]));
    for (const one of nodes.values()) one.loads = withManyAsOne(one.loads);
    return { nodes: [...nodes.values()], wires };
}

/** Gives each node that can be reached from the root its `children`, and returns them nearest first. */
function growTree(root) {
    const reached = new Set([root]);
    for (const node of reached) node.children = node.next.filter((other) => !reached.has(other) && reached.add(other));
    return [...reached];
}

/** Trees grow to the right, each from one end of its longest path or from a hub, and stand below each other. */
function layOut(nodes) {
    let bottom = 0;
    const place = (node, depth, top) => {
        node.x = depth * (box.width + box.gapAcross);
        node.height = box.head + box.row * Math.min(node.loads.length, box.mostLoads) + (node.loads.length > 0 ? 4 : 0);
        const end = node.children.reduce((next, child) => place(child, depth + 1, next), top);
        const taken = Math.max(end - top, node.height + box.gapDown);
        const shift = (child) => ((child.y += (taken - (end - top)) / 2), child.children.forEach(shift));
        node.children.forEach(shift);
        node.y = top + taken / 2;
        return top + taken;
    };
    for (const start of nodes) {
        if (start.y !== undefined) continue;
        const depthFrom = (root) => {
            const depth = (node) => 1 + Math.max(0, ...node.children.map(depth));
            return growTree(root) && depth(root);
        };
        // The first that keeps it within four columns, or else the one that comes nearest to that.
        const members = growTree(start).slice(0, 50).sort((a, b) => Math.max(depthFrom(a), 4) - Math.max(depthFrom(b), 4));
        growTree(members[0]);
        bottom = place(members[0], 0, bottom);
    }
    return { width: Math.max(...nodes.map((node) => node.x)) + box.width, height: bottom };
}

const loadsText = (holder) => [holder.name, ...holder.loads.slice(0, 20).map(({ name, share }) => `${name}: ${percent(share)}`)].join("\n");

function drawNode(node) {
    const inner = box.width - 20;
    const rows = node.loads.slice(0, box.mostLoads).map(({ name, share }, index) =>
        drawn("g", { transform: `translate(10 ${box.head + 10 + box.row * index})` },
            drawn("text", {}, shortened(name, 19)),
            drawn("text", { x: inner, "text-anchor": "end" }, `${Math.round(100 * share)}%`),
            drawn("rect", { class: "track", y: 4, width: inner, height: 4 }),
            drawn("rect", { class: `fill ${loadTone(share)}`, y: 4, width: inner * Math.min(share, 1), height: 4 })));
    const style = node.worst ? "worst" : node.loads.length > 0 ? "" : "idle";
    return drawn("g", { class: `node ${style}`, transform: `translate(${node.x} ${node.y - node.height / 2})` },
        drawn("title", {}, loadsText(node)),
        drawn("rect", { class: "box", width: box.width, height: node.height, rx: 6 }),
        drawn("text", { class: "name", x: 10, y: 18 }, shortened(node.name, 20)),
        drawn("text", { class: "dim", x: 10, y: 32 }, node.model),
        rows);
}

/** Several wires between the same two boxes stand `offset` apart. */
function drawWire(wire, offset) {
    const [from, to] = [...wire.ends].sort((a, b) => a.x - b.x);
    const share = Math.max(0, ...wire.loads.map((load) => load.share));
    const [x1, y1, x2, y2] = [from.x + box.width, from.y + offset, to.x === from.x ? to.x + box.width : to.x, to.y + offset];
    // A wire that closes a loop has its label at the other end, where that of the tree's own wire is not.
    const inTree = from.children.includes(to);
    const [middle, level] = inTree ? [x2 - box.gapAcross / 2 + 10, y2] : [x1 + 40, y1];
    const bend = inTree ? x1 + 30 : x1 + box.gapAcross - 30;
    const path = inTree ? `C${bend} ${y1} ${x1} ${y2} ${bend} ${y2}` : `H${bend - 10}C${bend + 20} ${y1} ${bend - 10} ${y2} ${bend + 20} ${y2}`;
    const load = wire.loads.length > 0 && `${Math.round(100 * share)}%`;
    return drawn("g", { class: wire.loads.length > 0 ? loadTone(share) : "dim idle" },
        drawn("title", {}, loadsText(wire)),
        drawn("path", { class: "wire", d: `M${x1} ${y1}${path}H${x2}`, "stroke-width": 1.25 + 4 * Math.min(share, 1) }),
        drawn("text", { class: "label", x: middle, y: level - 7 }, shortened(wire.name, 16)),
        drawn("text", { class: "label", x: middle, y: level + 16 }, load));
}

function diagram(platform, loads) {
    const { nodes, wires } = graphOf(platform, loads);
    const size = layOut(nodes);
    const bundles = groupBy(wires, ({ ends }) => `${ends.map((end) => end.name).sort()}`);
    const lines = [...bundles.values()].flatMap((bundle) => bundle.map((wire, index) => drawWire(wire, 34 * (index - (bundle.length - 1) / 2))));
    const width = size.width + (wires.some(({ ends }) => ends[0].x === ends[1].x) ? 110 : 4);
    const picture = drawn("svg", { viewBox: `-2 0 ${width} ${size.height}`, role: "img", "aria-label": "The platform" }, lines, nodes.map(drawNode));
    picture.style.cssText = `display: block; width: 100%; max-width: ${width}px; min-width: ${0.7 * width}px`;
    return element("div.scroll", picture);
}
