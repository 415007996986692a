const STROKES = {
  Page: "M4 1.75h5.25L12.75 5.25v9H3.25v-12.5zM9 2v3.5h3.5M5.75 8.5h4.5M5.75 11.25h4.5",
  Memory: "M8 1.5l6.5 6.5-6.5 6.5-6.5-6.5zM8 6.5l1.5 1.5-1.5 1.5-1.5-1.5z",
  Entry: "M2 2.75h12v8.5H7.5l-3 2.75v-2.75H2zM5 5.75h6M5 8.25h3.5",
  Run: "M1.75 2.75h12.5v10.5H1.75zM4.5 6l2.25 2-2.25 2M8.5 10.25h3",
  Insight:
    "M8 1.5c.6 3.9 2.6 5.9 6.5 6.5-3.9.6-5.9 2.6-6.5 6.5-.6-3.9-2.6-5.9-6.5-6.5 3.9-.6 5.9-2.6 6.5-6.5z",
  search: "M7 2a5 5 0 100 10A5 5 0 007 2zM10.75 10.75L14 14",
  code: "M5.25 4.5L1.75 8l3.5 3.5M10.75 4.5l3.5 3.5-3.5 3.5",
  leave: "M6.5 2.25h-4v11.5h4M6.5 8H14M11 5l3 3-3 3",
  check: "M3 8.5l3.25 3.25L13 4.5",
  close: "M4 4l8 8M12 4l-8 8",
};

export function Icon({ name }: { name: keyof typeof STROKES }) {
  return (
    <svg className="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={STROKES[name]} />
    </svg>
  );
}
