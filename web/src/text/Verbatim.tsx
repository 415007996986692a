import { cutAtLines } from "./stretches";

/** Text as it was stored, for a box that keeps white space. */
export function Verbatim({ text }: { text: string }) {
  const stretches = cutAtLines(text);
  // The first and last stay in line with what stands beside them.
  return stretches.map((stretch, index) => (
    <span key={index} className={index && index < stretches.length - 1 ? "stretch" : undefined}>
      {stretch}
    </span>
  ));
}
