// How nodes and links look. The colours are the style sheet's, so they follow the theme.
import type { Rel } from "../api/graphql";
import type { DrawnNode } from "./picture";

export const RELATIONS: Record<Rel, { colour: string; directed: boolean }> = {
  MENTIONS: { colour: "--line-strong", directed: true },
  DERIVED_FROM: { colour: "--Memory", directed: true },
  PART_OF: { colour: "--Page", directed: true },
  MERGED_INTO: { colour: "--Insight", directed: true },
  RELATES: { colour: "--Run", directed: false },
  CONTRADICTS: { colour: "--bad", directed: false },
};

/** SVG paths that reach from -1 to 1, for the canvas and the legend alike. */
export const SHAPES: Record<DrawnNode["__typename"], string> = {
  Page: "M-1 0A1 1 0 0 0 1 0A1 1 0 0 0-1 0",
  Memory: "M0-1L1 0L0 1L-1 0Z",
  Entry: "M-.5-.9H.5Q.9-.9.9-.5V.5Q.9.9.5.9H-.5Q-.9.9-.9.5V-.5Q-.9-.9-.5-.9",
  Run: "M-.5-.9H.5L1 0L.5.9H-.5L-1 0Z",
  Insight: "M0-1L1 .9H-1Z",
};
