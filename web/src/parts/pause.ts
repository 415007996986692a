export const pause = (milliseconds: number) =>
  new Promise<void>((end) => setTimeout(end, milliseconds));
