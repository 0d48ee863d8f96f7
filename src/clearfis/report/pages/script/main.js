import { pin, showAnswer } from "./answer.js";
import { byId } from "./dom.js";
import { connectFields, readRow, writeRow } from "./fields.js";
import { model } from "./model.js";
import { connectSeek, forgetFound } from "./seek_form.js";

function connectPage() {
  const reset = () => writeRow(model.inputs.map(({ typical }) => typical));
  const changed = () => {
    forgetFound();
    showAnswer();
  };
  const buttons = {
    "reset-inputs": reset,
    pin: () => pin(readRow().faulty.length ? null : readRow().row),
    unpin: () => {
      pin(null);
      byId("pin").focus();
    },
  };
  for (const [id, action] of Object.entries(buttons)) {
    byId(id).addEventListener("click", () => {
      action();
      changed();
    });
  }
  byId("controls").addEventListener("submit", (event) => event.preventDefault());
  // After Back, a browser may put old values into the fields without any input event.
  addEventListener("pageshow", () => setTimeout(showAnswer));
  connectFields(changed);
  connectSeek();
  reset();
  showAnswer();
}

if (model.inputs.length) connectPage();
