// Adds zooming, searching and a line of details to the picture that flame_graph.c draws.
// Names are read and written only as text.
"use strict";
(() => {
  const svg = document.documentElement;
  const { margin, padding, column } = JSON.parse(svg.dataset.layout);
  const { width, height } = svg.viewBox.baseVal;
  const total = Number(svg.dataset.wait);

  function add(parent, tag, attributes, namespace = svg.namespaceURI) {
    const element = parent.appendChild(document.createElementNS(namespace, tag));
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return element;
  }

  const frames = Array.from(svg.querySelectorAll("g"), (group) => {
    const rect = group.querySelector("rect");
    const title = group.querySelector("title").textContent;
    const start = Number(group.dataset.start);
    return {
      group, rect, title, start,
      end: start + Number(group.dataset.wait),
      y: Number(rect.getAttribute("y")),
      name: title.slice(0, title.lastIndexOf(": ")),
      label: group.querySelector("text"),
    };
  });

  const details = add(svg, "text", { id: "details", x: margin, y: height - 8 });
  const matched = add(svg, "text", { id: "matched", x: width - 330, y: 22, "text-anchor": "end" });
  const controls = add(svg, "foreignObject", { x: width - 320, y: 4, width: 315, height: 28 });
  const HTML = "http://www.w3.org/1999/xhtml";
  const field = add(controls, "input", { type: "search", placeholder: "Search (/)" }, HTML);
  const reset = add(controls, "button", {}, HTML);
  const HINT = "Click a frame to zoom. Escape goes back.";
  reset.textContent = "Reset zoom";
  details.textContent = HINT;

  // As much of a name as fits, giving up its outer scopes first. East Asian scripts, from U+1100
  // on, take two columns.
  function fitted(name, pixels) {
    const columns = Math.floor((pixels - 2 * padding) / column);
    let used = 0;
    let shortened = "";
    if (columns <= 3) return "";
    for (const character of name) {
      used += character.codePointAt(0) >= 0x1100 ? 2 : 1;
      if (used > columns) {
        const scope = name.match(/^[^:<( ]*::/);
        return scope ? fitted(name.slice(scope[0].length), pixels) : shortened + "..";
      }
      if (used <= columns - 2) shortened += character;
    }
    return name;
  }

  // The focus fills the width, with its callees above it and its callers faded below.
  function zoom(focus) {
    const { start, end, y } = focus ?? { start: 0, end: total, y: height };
    const scale = (width - 2 * margin) / (end - start);
    for (const frame of frames) {
      const from = Math.max(frame.start, start);
      const pixels = (Math.min(frame.end, end) - from) * scale;
      const x = margin + (from - start) * scale;
      frame.group.classList.toggle("outside", pixels <= 0);
      frame.group.classList.toggle("caller", frame.y > y);
      if (pixels <= 0) continue;
      frame.rect.setAttribute("x", x);
      frame.rect.setAttribute("width", pixels);
      frame.label.setAttribute("x", x + padding);
      frame.label.textContent = fitted(frame.name, pixels);
    }
    reset.disabled = !focus;
  }

  // A stack that matches in several frames counts once.
  function search() {
    const wanted = field.value.toLowerCase();
    const found = frames.filter((frame) =>
      frame.group.classList.toggle("found", !!wanted && frame.name.toLowerCase().includes(wanted)));
    let sum = 0;
    let reached = 0;
    for (const frame of found.sort((a, b) => a.start - b.start)) {
      sum += Math.max(0, frame.end - Math.max(frame.start, reached));
      reached = Math.max(reached, frame.end);
    }
    matched.textContent = wanted && `${(100 * sum / (total || 1)).toFixed(1)}% matches`;
  }

  for (const frame of frames) {
    frame.group.style.cursor = "pointer";
    frame.group.addEventListener("click", () => zoom(frame));
    frame.group.addEventListener("mouseover", () => { details.textContent = frame.title; });
    frame.group.addEventListener("mouseout", () => { details.textContent = HINT; });
  }
  field.addEventListener("input", search);
  reset.addEventListener("click", () => zoom(null));
  reset.disabled = true;
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") {
      field.value = "";
      search();
      zoom(null);
    } else if (event.key === "/" && document.activeElement !== field) {
      event.preventDefault();
      field.focus();
    }
  });
})();
