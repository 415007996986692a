import { useEffect, useRef } from "react";
import { Icon } from "../parts/Icon";

const PAUSE_MILLISECONDS = 250;

interface Props {
  id?: string;
  label: string;
  placeholder: string;
  value: string;
  /** Called when the typing pauses. */
  onChange: (value: string) => void;
}

export function SearchBox({ label, value, onChange, ...attributes }: Props) {
  const input = useRef<HTMLInputElement>(null);
  const timer = useRef(0);
  useEffect(() => {
    if (input.current && !timer.current) input.current.value = value;
  }, [value]);
  useEffect(() => () => clearTimeout(timer.current), []);

  function report(text: string, delay: number) {
    clearTimeout(timer.current);
    timer.current = window.setTimeout(() => {
      timer.current = 0;
      onChange(text);
    }, delay);
  }
  return (
    <div className="search-box">
      <Icon name="search" />
      <input
        {...attributes}
        ref={input}
        type="search"
        aria-label={label}
        autoComplete="off"
        onChange={(event) => report(event.target.value, PAUSE_MILLISECONDS)}
        onKeyDown={(event) => event.key === "Enter" && report(event.currentTarget.value, 0)}
      />
    </div>
  );
}
