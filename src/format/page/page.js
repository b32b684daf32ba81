// SPDX-License-Identifier: GPL-2.0-or-later
// Names and source lines are untrusted: they reach the page only as text nodes.
"use strict";

const FRAME_HEIGHT = 22; // pixels, as in the style sheet
const NARROWEST_FRAME = 2;
const NARROWEST_LABEL = 28;
const MOST_ROWS_SHOWN = 500;

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function fill(parent, children) {
  parent.replaceChildren();
  for (const child of children) parent.append(child);
}

const count = (value) => Math.round(value).toLocaleString("en-US");
const percent = (value, digits = 2) => `${value.toFixed(digits)} %`;
const margin = (points) => `± ${(Math.ceil(points * 100) / 100).toFixed(2)}`; // never understated
const interval = ({ error, low, high }) => low === undefined ? margin(error)
  : `${(Math.floor(low * 100) / 100).toFixed(2)}–${(Math.ceil(high * 100) / 100).toFixed(2)}`;
const highest = (values) => values.reduce((a, b) => Math.max(a, b), Number.MIN_VALUE);

function duration(seconds) {
  if (seconds >= 1 || seconds === 0) return `${seconds.toFixed(2)} s`;
  if (seconds >= 1e-3) return `${(seconds * 1e3).toFixed(1)} ms`;
  return `${(seconds * 1e6).toFixed(1)} µs`;
}

const mostlyAsleep = (row) => row.asleep > row.samples / 2;
const query = () => byId("search").value.trim().toLowerCase();
const matches = (name) => name.toLowerCase().includes(query());

// A figure that was not measured is null.
function drawSummary({ load, sleep, seconds, elapsed, samples, invalid, lost, rate, method, halts,
                       gaps, stopped_percent: stopped }, cores) {
  const figure = (value, format) => value === null ? "–" : format(value);
  const share = (value) => percent(value, 1);
  const tiles = [
    ["CPU load", figure(load?.percent ?? null, share),
      `${load?.error ? `${interval(load)} points, ` : ""}sleep ${sleep}`],
    ["Time sampled", duration(seconds),
      `on ${cores} core${cores > 1 ? "s" : ""}${elapsed ? `, in ${duration(elapsed)}` : ""}`],
    ["Samples", count(samples),
      lost === null ? "losses not recorded" : `${count(invalid)} invalid, ${count(lost)} lost`],
    ["Rate", figure(rate, (value) => `${count(value)} /s`),
      method === null ? "method not recorded" : `by ${method}`],
    ["Core stopped", figure(stopped, share),
      halts === null ? "not recorded" : halts > 0 ? `in ${count(halts)} halts` : gaps ? "not by sampling" : "never halted"],
  ];
  fill(byId("summary"), tiles.map(([title, figure, detail]) => element("div", "",
    element("dt", "", title), element("dd", "figure", figure), element("dd", "detail", detail))));
}

// The source of one function at a time.
class Source {
  constructor(excerpts) {
    this.excerpts = excerpts;
    byId("source-panel").hidden = excerpts.length === 0;
    byId("ranking-panel").classList.toggle("alone", excerpts.length === 0);
  }

  has(name) {
    return this.excerpts.some((excerpt) => excerpt.function === name);
  }

  show(name, line) {
    const excerpts = this.excerpts.filter((excerpt) => excerpt.function === name);
    const hottest = highest(excerpts.flatMap(({ lines }) => lines.map((each) => each.percent ?? 0)));
    const panel = byId("source");
    byId("source-name").textContent = name;
    fill(panel, excerpts.flatMap((excerpt) => Source.draw(excerpt, hottest)));
    if (excerpts.length === 0) panel.append(element("p", "note", "No source lines to show."));

    const row = panel.querySelector(`[data-line="${line}"]`) ?? panel.querySelector(".hottest");
    panel.scrollTop = 0;
    if (row) {
      const top = row.getBoundingClientRect().top - panel.getBoundingClientRect().top;
      panel.scrollTop = top - panel.clientHeight / 2;
    }
  }

  static draw({ file, lines }, hottest) {
    const table = element("table", "");
    fill(table, lines.map((line, index) => {
      const row = element("tr", "",
        element("td", "percent", line.percent === undefined ? "" : percent(line.percent)),
        element("td", "number", line.number),
        element("td", "code", line.text));
      row.dataset.line = line.number;
      row.classList.toggle("hottest", line.percent === hottest);
      row.classList.toggle("after-gap", index > 0 && lines[index - 1].number + 1 < line.number);
      if (line.percent) row.style.setProperty("--warmth", 0.06 + 0.36 * line.percent / hottest);
      return row;
    }));
    const heading = element("h3", "", file.split("/").slice(-2).join("/"));
    heading.title = file;
    return [heading, table];
  }
}

class Ranking {
  static columns = [
    { key: "name", title: "Name" },
    { key: "percent", title: "Self", format: (value) => percent(value) },
    { key: "error", title: "± 95 %", format: (_, row) => interval(row) },
    { key: "total", title: "Total", format: (value) => percent(value) },
    { key: "seconds", title: "Time", format: duration },
    { key: "per", title: "Per unit", format: duration },
    { key: "samples", title: "Samples", format: count },
    { key: "cycles", title: "Cycles", format: count, only: "block" },
    { key: "calls", title: "Calls", format: count },
    { key: "timedSelf", title: "Self cycles", format: count },
    { key: "timedTotal", title: "Total cycles", format: count },
    { key: "shortest", title: "Shortest", format: count },
    { key: "mean", title: "Mean", format: count },
    { key: "longest", title: "Longest", format: count },
  ];

  constructor(views, onChoose) {
    for (const row of views.flatMap((view) => view.rows)) {
      const { self: timedSelf, total: timedTotal, shortest, mean, longest } = row.timing ?? {};
      Object.assign(row, { total: row.total?.percent, timedSelf, timedTotal, shortest, mean, longest });
    }
    Object.assign(this, { views, onChoose, view: views[0], key: "percent", falling: true });
    fill(byId("views"), views.map((view) => {
      const button = element("button", "", view.view);
      button.onclick = () => this.change({ view });
      return button;
    }));
  }

  change(state) {
    Object.assign(this, state);
    this.draw();
  }

  sortedRows() {
    const { key, falling } = this;
    const order = key === "name" ? new Intl.Collator("en", { numeric: true }).compare
      : (a, b) => (a ?? 0) - (b ?? 0);
    return this.view.rows
      .filter((row) => matches(row.name) || matches(row.function ?? ""))
      .sort((a, b) => order(a[key], b[key]) * (falling ? -1 : 1));
  }

  drawHeading({ key, title }) {
    const button = element("button", "", title);
    const cell = element("th", key, button);
    const falling = key === this.key ? !this.falling : key !== "name";
    button.onclick = () => this.change({ key, falling });
    if (key === this.key) cell.setAttribute("aria-sort", this.falling ? "descending" : "ascending");
    return cell;
  }

  drawRow(row, columns, longest) {
    const cells = columns.map(({ key, format = String }) =>
      element("td", key, row[key] == null ? "" : format(row[key], row)));
    cells[0].title = row.name;
    if (row.function !== undefined && row.function !== row.name) {
      cells[0].append(element("span", "", row.function));
    }
    if (mostlyAsleep(row) && row.name !== "[asleep]") cells[0].append(element("span", "", "asleep"));
    const line = element("tr", row === this.chosen ? "chosen" : "", ...cells);
    line.style.setProperty("--bar", `${100 * row.percent / longest}%`);
    line.tabIndex = 0;
    line.onclick = () => this.choose(row);
    line.onkeydown = (event) => event.key === "Enter" && this.choose(row);
    return line;
  }

  choose(row) {
    this.change({ chosen: row });
    byId("ranking").querySelector(".chosen")?.focus({ preventScroll: true });
    this.onChoose(row);
  }

  draw() {
    const { view } = this;
    const columns = Ranking.columns.filter(({ key, only = view.view }) =>
      only === view.view && view.rows.some((row) => row[key] != null));
    const longest = highest(view.rows.map((row) => row.percent));
    const found = this.sortedRows();
    const shown = found.slice(0, MOST_ROWS_SHOWN);

    this.views.forEach((each, index) =>
      byId("views").children[index].setAttribute("aria-pressed", each === view));
    fill(byId("ranking").tHead,
      [element("tr", "", ...columns.map((column) => this.drawHeading(column)))]);
    fill(byId("ranking").tBodies[0], shown.map((row) => this.drawRow(row, columns, longest)));
    byId("ranking-note").textContent =
      shown.length < view.count ? `${count(shown.length)} of ${count(view.count)} rows` : "";
  }
}

// Callers on top, callees below; width is time.
class Flame {
  constructor({ names, nodes }, onChoose) {
    const leaf = (name, parent, seconds) =>
      ({ name, parent, seconds, depth: parent ? parent.depth + 1 : 0, children: [] });
    this.root = leaf("[all]", null, 0);

    // Parents come first, so one pass links the tree and one pass backwards sums it.
    const all = [];
    for (const [parent, name, seconds] of nodes) {
      all.push(leaf(names[name], all[parent] ?? this.root, seconds));
    }
    for (const node of all.reverse()) {
      node.parent.seconds += node.seconds;
      node.parent.children.push(node);
    }
    for (const node of [this.root, ...all]) node.children.sort((a, b) => b.seconds - a.seconds);

    Object.assign(this, { focus: this.root, onChoose });
    byId("unzoom").onclick = () => this.zoom(this.root);
    byId("flame").onmouseleave = () => this.showStatus();
  }

  static hue(name) {
    let hash = 0;
    for (const letter of name) hash = (hash * 31 + letter.codePointAt(0)) % 1009;
    return 8 + hash % 36;
  }

  describe(seconds) {
    return `${percent(100 * seconds / (this.root.seconds || 1))}, ${duration(seconds)}`;
  }

  // Time under matching frames, without counting a match inside a match twice.
  matchedSeconds() {
    let seconds = 0;
    for (const pending = [...this.root.children]; pending.length > 0;) {
      const node = pending.pop();
      if (matches(node.name)) seconds += node.seconds;
      else node.children.forEach((child) => pending.push(child));
    }
    return seconds;
  }

  showStatus(text) {
    byId("flame-status").textContent = text ??
      (query() ? `Matches: ${this.describe(this.matchedSeconds())}` : "Click a frame to zoom in");
  }

  zoom(node) {
    this.focus = node;
    this.draw();
  }

  drawFrame(node, left, width, pixels) {
    const frame = element("div", "frame", width * pixels >= NARROWEST_LABEL ? node.name : "");
    frame.classList.toggle("context", node.name.startsWith("["));
    frame.classList.toggle("match", query() !== "" && node !== this.root && matches(node.name));
    frame.classList.toggle("above", node.depth < this.focus.depth);
    frame.style.cssText = `left: ${100 * left}%; width: ${100 * width}%;
      top: ${node.depth * FRAME_HEIGHT}px; --hue: ${Flame.hue(node.name)}`;
    frame.title = `${node.name}: ${this.describe(node.seconds)}`;
    frame.onmouseenter = () => this.showStatus(frame.title);
    frame.onclick = () => {
      this.zoom(node);
      this.onChoose(node.name);
    };
    return frame;
  }

  draw() {
    const pixels = byId("flame").clientWidth;
    const frames = [];
    for (let node = this.focus.parent; node; node = node.parent) {
      frames.push(this.drawFrame(node, 0, 1, pixels));
    }

    let deepest = 0;
    for (const pending = [[this.focus, 0, 1]]; pending.length > 0;) {
      const [node, left, width] = pending.pop();
      frames.push(this.drawFrame(node, left, width, pixels));
      deepest = Math.max(deepest, node.depth);

      let edge = left;
      for (const child of node.children) {
        const share = child.seconds / this.focus.seconds;
        if (share * pixels >= NARROWEST_FRAME) pending.push([child, edge, share]);
        edge += share;
      }
    }

    fill(byId("flame"), frames);
    byId("flame").style.height = `${(deepest + 1) * FRAME_HEIGHT}px`;
    byId("unzoom").disabled = this.focus === this.root;
    this.showStatus();
  }
}

function followTheme() {
  const classes = document.documentElement.classList;
  const system = matchMedia("(prefers-color-scheme: dark)");
  system.onchange = () => classes.toggle("dark", system.matches);
  system.onchange();
  byId("theme").onclick = () => classes.toggle("dark");
}

function main() {
  followTheme();
  document.title = `${data.title} – ocdprof`;
  byId("title").textContent = data.title;
  const warnings = data.warnings ?? [];
  fill(byId("warnings"), warnings.map((text) => element("p", "", `Warning: ${text}`)));
  drawSummary(data.views[0], data.cores);
  const notes = data.notes.split("\n").filter(Boolean);
  byId("summary").after(...notes.map((text) => element("p", "note", text)));

  const source = new Source(data.excerpts);
  const ranking = new Ranking(data.views, (row) => source.show(row.function ?? row.name, row.line));
  const flame = new Flame(data.flame, (name) => source.has(name) && source.show(name));
  const draw = () => {
    ranking.draw();
    flame.draw();
  };
  draw();

  const first = ranking.view.rows.find((row) => source.has(row.name) && !mostlyAsleep(row));
  if (first) {
    ranking.change({ chosen: first });
    source.show(first.name);
  }

  byId("search").oninput = draw;
  window.onresize = () => flame.draw();
  document.onkeydown = (event) => {
    if (event.key === "Escape") flame.zoom(flame.root);
    if (event.key === "/" && event.target !== byId("search")) {
      event.preventDefault();
      byId("search").focus();
    }
  };
}

main();
