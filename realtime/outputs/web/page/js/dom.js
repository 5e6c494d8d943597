// Making elements. Names go in as text, never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Fill a select from [value, label] pairs. An open list would close if it were rebuilt. */
export function setOptions(select, options, chosen) {
  const listed = JSON.stringify(options);
  if (select.dataset.listed !== listed) {
    select.dataset.listed = listed;
    select.replaceChildren(...options.map(([value, label]) => new Option(label, value)));
  }
  select.value = chosen;
}

/** Only if it differs, or a screen reader would say it again. */
export function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

const DOUBLE_CLICK_MS = 500;

/** For a button that starts and stops something: a double click counts as one. */
export function onSingleClick(button, listener) {
  let clicked_ms = -Infinity;
  button.onclick = ({ timeStamp }) => {
    if (timeStamp - clicked_ms < DOUBLE_CLICK_MS) return;
    clicked_ms = timeStamp;
    listener();
  };
}
