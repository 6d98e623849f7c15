// Adds the stepper and the slider. Every number shown was computed by imbgate, and is only put in place here.
"use strict";

const all = (root, selector) => [...root.querySelectorAll(selector)];

function stepper(controls) {
  const stage = controls.closest("section").querySelector(".panels");
  const panels = all(stage, ".panel");
  const buttons = all(controls, "[data-step]");
  const play = controls.querySelector(".play");
  const still = matchMedia("(prefers-reduced-motion: reduce)");
  let current = buttons.findIndex((button) => button.getAttribute("aria-pressed") === "true");
  let timer = null;

  function show(next) {
    const before = all(panels[current], ".fill").map((fill) => fill.style.getPropertyValue("--at"));
    panels.forEach((panel, index) => panel.classList.toggle("shown", index === next));
    buttons.forEach((button, index) => button.setAttribute("aria-pressed", index === next));
    if (!still.matches) {
      all(panels[next], ".fill").forEach((fill, index) =>
        fill.animate([{ width: before[index], offset: 0 }], { duration: 450, easing: "ease-out" }),
      );
    }
    current = next;
  }

  function setPlaying(playing) {
    clearInterval(timer);
    const advance = () => show((current + 1) % panels.length);
    timer = playing ? setInterval(advance, 1800) : null;
    play.textContent = playing ? "■ Stop" : "▶ Play";
    if (playing) advance();
  }

  function choose(index) {
    setPlaying(false);
    show(index);
    buttons[index].focus();
  }

  buttons.forEach((button, index) => button.addEventListener("click", () => choose(index)));
  play.addEventListener("click", () => setPlaying(timer === null));
  controls.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) choose((current + step + panels.length) % panels.length);
  });
  stage.classList.add("stacked");
  controls.hidden = false;
  show(current);
}

function slider(controls) {
  const section = controls.closest("section");
  const stops = JSON.parse(section.querySelector("script").textContent);
  const input = controls.querySelector("input");

  function show() {
    const { text, place } = stops[input.value];
    for (const element of all(section, "[data-text]")) element.textContent = text[element.dataset.text];
    for (const element of all(section, "[data-place]")) {
      const at = place[element.dataset.place];
      element.hidden = at === null;
      element.style.setProperty("--at", at);
    }
    input.setAttribute("aria-valuetext", `${text.threshold}: ${text.tp} caught, ${text.fp} false alarms`);
  }

  input.addEventListener("input", show);
  controls.querySelector("button").addEventListener("click", () => {
    input.value = input.defaultValue;
    show();
  });
  controls.hidden = false;
  show();
}

all(document, ".stepper").forEach(stepper);
all(document, ".slider").forEach(slider);
