// The dialog that comes before taking something back.
import type { ReactNode } from "react";
import { createStore } from "./store";

interface Question {
  title: string;
  details: ReactNode;
  confirm: string;
}

const current = createStore<(Question & { answer: (reason: string | null) => void }) | null>(null);

/** Gives the person's reason, or null if they call it off. */
export function ask(question: Question) {
  return new Promise<string | null>((answer) => current.set({ ...question, answer }));
}

const show = (dialog: HTMLDialogElement | null) => dialog?.showModal();

export function Questions() {
  const question = current.useValue();
  if (!question) return null;
  return (
    <dialog
      ref={show}
      aria-labelledby="question"
      onClose={() => {
        question.answer(null);
        current.set(null);
      }}
    >
      <form
        method="dialog"
        className="form"
        onSubmit={({ currentTarget }) =>
          question.answer(String(new FormData(currentTarget).get("reason")))
        }
      >
        <h2 id="question">{question.title}</h2>
        {question.details}
        <label>
          Why is it wrong?
          <input name="reason" required pattern=".*\S.*" autoComplete="off" />
        </label>
        <div className="actions">
          <button type="submit" className="primary danger">
            {question.confirm}
          </button>
          <button type="button" onClick={(event) => event.currentTarget.closest("dialog")?.close()}>
            Cancel
          </button>
        </div>
      </form>
    </dialog>
  );
}
