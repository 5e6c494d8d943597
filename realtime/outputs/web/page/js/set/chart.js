// The chart. One that is refused stays in its field to be mended, and is marked as not in use.

import { byId, setText } from "../dom.js";
import { plainly } from "../show/messages.js";

export function attachChart(server) {
  const field = byId("chart");
  let inUse = "";
  let isDraft = false;
  let isSent = false;

  function settle() {
    isDraft = isSent = false;
    field.value = inUse;
    showRefusal("");
  }

  function showRefusal(text) {
    field.ariaInvalid = String(text !== "");
    setText("chart-refusal", text);
  }

  field.oninput = () => (isDraft = true);
  field.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    field.blur();
  };
  field.onblur = () => {
    if (field.value === inUse) settle();
    else if (isDraft) isSent = server.send("set", { controls: { chart: field.value } });
  };
  server.on("status", ({ controls: { chart } }) => {
    const isNew = chart !== inUse;
    inUse = chart;
    if (!isDraft || (isNew && document.activeElement !== field)) settle();
  });
  server.on("warning", ({ message }) => {
    if (isSent) showRefusal(`Not in use. ${plainly(message)}`);
    isSent = false;
  });
}
