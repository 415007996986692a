import { type ReactNode, useState } from "react";

interface Props {
  label: string;
  preview: string;
  badges?: ReactNode;
  startOpen: boolean;
  /** Rendered only once it is opened, since a run can hold megabytes of tool output. */
  children: ReactNode;
}

export function Folded({ label, preview, badges, startOpen, children }: Props) {
  const [open, setOpen] = useState(startOpen);
  return (
    <details open={open} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <b>{label}</b>
        <span>{preview}</span>
        {badges}
      </summary>
      {open && children}
    </details>
  );
}
