import { type ComponentProps, useLayoutEffect, useRef } from "react";

interface Props extends Pick<ComponentProps<"textarea">, "required" | "placeholder"> {
  initial: string;
  onChange: (text: string) => void;
}

/** A form's main text. React is not given the value: it would copy all of it back at every key. */
export function TextArea({ initial, onChange, ...attributes }: Props) {
  const area = useRef<HTMLTextAreaElement>(null);
  const first = useRef(initial);
  useLayoutEffect(() => {
    if (area.current) area.current.value = first.current;
  }, []);
  return (
    <>
      <label htmlFor="text">Text, in Markdown</label>
      <textarea
        {...attributes}
        id="text"
        ref={area}
        onChange={(event) => onChange(event.target.value)}
      />
    </>
  );
}
