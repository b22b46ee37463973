// Uses the flame graph of flame_graph.sh as a person would, and leaves the verdict in the page.
"use strict";
(() => {
  const find = (selector) => document.querySelector(selector);
  const frame = (name) => Array.from(document.querySelectorAll("g"))
    .find((group) => group.firstChild.textContent.startsWith(name));
  const box = (name) => frame(name).querySelector("rect").getBoundingClientRect();
  const width = (name) => Math.round(box(name).width);
  const label = (name) => frame(name).lastChild.textContent;
  const colour = (name) => getComputedStyle(frame(name).querySelector("rect")).fill;

  function point(name, type) {
    const { x, y, width, height } = box(name);
    document.elementFromPoint(x + width / 2, y + height / 2)
      .dispatchEvent(new MouseEvent(type, { bubbles: true }));
  }

  function press(key) {
    document.activeElement?.blur();
    document.dispatchEvent(new KeyboardEvent("keydown", { key }));
  }

  function search(text) {
    press("/");
    document.activeElement.value = text;
    document.activeElement.dispatchEvent(new Event("input"));
    return find("#matched").textContent;
  }

  function same(got, expected) {
    if (got !== expected) throw new Error(`got ${got}, not ${expected}`);
  }

  function explore() {
    same(width("load"), 708);
    same(label("outer"), "inner::other");
    point("load", "mouseover");
    same(find("#details").textContent, "load: 600us, 60.0%");

    point("load", "click");
    same([width("load"), width("parse"), width("main"), width("store")].join(), "1180,1180,1180,0");
    point("main", "click");
    same([width("load"), width("outer")].join(), "787,0");
    same(label("a_function"), "");
    point("rare", "click");
    same(label("a_function"), "a_function_whose_name_is_too_long_to_show_at_first");
    find("button").click();
    same([width("load"), width("outer")].join(), "708,118");
    same(label("outer"), "inner::other");

    const plain = colour("Parser");
    same(search("pars"), "70.0% matches");
    same(colour("Parser") !== plain && colour("Parser") === colour("parse"), true);
    same(search("(["), "0.0% matches");
    same(search("<img"), "29.9% matches");

    point("]]>", "mouseover");
    point("]]>", "click");
    same(label("]]>"), ']]></script><script>window.ran = 1</script><img src=x onerror="ran = 1">&lt: ');
    same(find("#details").textContent, `${label("]]>")}: 299us, 29.9%`);
    same(window.ran ?? find("img"), null);

    press("Escape");
    same([width("load"), colour("Parser"), find("#matched").textContent].join(), `708,${plain},`);
    same(label("]]>").endsWith(".."), true);
  }

  const verdict = document.createElementNS(document.documentElement.namespaceURI, "desc");
  try {
    explore();
    verdict.textContent = "explored";
  } catch (error) {
    verdict.textContent = error.stack;
  }
  document.documentElement.append(verdict);
})();
