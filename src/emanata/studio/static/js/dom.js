// Elements are made from nodes and never from markup, so nobody's text can become HTML.

export const $ = (selector, within = document) => within.querySelector(selector);
export const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];

/** h("p.soft", {title: "…", onclick() {}, style: {"--c": "red"}}, "text", child) */
export function h(name, attributes, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const [key, value] of Object.entries(attributes ?? {})) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key === "style") setStyle(element, value);
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

export function setStyle(element, properties) {
  for (const [name, value] of Object.entries(properties)) element.style.setProperty(name, value);
}

export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  use.setAttribute("href", `icons.svg#${name}`);
  svg.setAttribute("aria-hidden", "true");
  svg.append(use);
  return svg;
}

/** Gives a button its icon. A `bare` button shows the icon alone, and its words when pointed at. */
export function withIcon(button, name = button.dataset.icon) {
  button.title = button.textContent;
  return fill(button, icon(name), h("span", null, button.textContent));
}

export function setUpPage() {
  for (const button of $$("[data-icon]")) withIcon(button);
  for (const button of $$("[data-close]"))
    button.addEventListener("click", () => button.closest("dialog").close());
  addEventListener("unhandledrejection", ({ reason }) => toast(reason.message));
}

let toastTimer;
export function toast(message) {
  const element = $("#toast");
  element.textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.textContent = ""), 2500 + 50 * message.length);
}

export function chooseFiles(accept, multiple = false) {
  return new Promise((resolve) => {
    h("input", {
      type: "file",
      accept,
      multiple,
      onchange: ({ target }) => resolve([...target.files]),
    }).click();
  });
}

export const download = (address) => h("a", { href: address, download: true }).click();
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share) => `${100 * share}%`;
export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export function clock(seconds) {
  const [hours, minutes, rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const two = (number) => String(number).padStart(2, "0");
  return hours ? `${hours}:${two(minutes)}:${two(rest)}` : `${minutes}:${two(rest)}`;
}
