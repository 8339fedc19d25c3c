// A page of text or of questions.

import { fieldsOf, prepareFields } from "./fields.js";

/** Resolves with the server's reply. `send` posts an answer, and resolves with that or with `{ refused: field }`. */
export function runForm(form, send) {
  prepareFields(form);
  return new Promise((resolve) => {
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      const button = form.querySelector(".primary");
      button.disabled = true;
      const reply = await send({ fields: fieldsOf(form) });
      if (reply.stage) resolve(reply);
      else button.disabled = false;
    });
  });
}
