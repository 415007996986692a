// How nodes and links are drawn. The colours are the style sheet's, so they follow the theme.
import type { Css, StylesheetJson } from "cytoscape";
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

export const SHAPES: Record<DrawnNode["__typename"], Css.NodeShape> = {
  Page: "ellipse",
  Memory: "diamond",
  Entry: "round-rectangle",
  Run: "hexagon",
  Insight: "triangle",
};

export function stylesheet(): StylesheetJson {
  const theme = getComputedStyle(document.documentElement);
  const colour = (name: string) => theme.getPropertyValue(name);
  return [
    {
      selector: "node",
      style: {
        width: "data(size)",
        height: "data(size)",
        label: "data(title)",
        color: colour("--ink"),
        "font-family": "Inter Variable, sans-serif",
        "font-size": 13,
        "min-zoomed-font-size": 8,
        "text-valign": "bottom",
        "text-margin-y": 5,
        "text-wrap": "ellipsis",
        "text-max-width": "130px",
        "text-outline-color": colour("--surface"),
        "text-outline-width": 2,
        "overlay-opacity": 0,
      },
    },
    ...Object.entries(SHAPES).map(([kind, shape]) => ({
      selector: `node.${kind}`,
      style: { shape, "background-color": colour(`--${kind}`) },
    })),
    { selector: "edge", style: { width: 1.2, "curve-style": "straight", "arrow-scale": 1 } },
    {
      selector: "edge.parallel",
      style: { "curve-style": "bezier", "control-point-step-size": 18 },
    },
    ...Object.entries(RELATIONS).map(([rel, look]) => ({
      selector: `edge.${rel}`,
      style: {
        "line-color": colour(look.colour),
        "line-style": look.directed ? ("solid" as const) : ("dashed" as const),
        "target-arrow-color": colour(look.colour),
        "target-arrow-shape": look.directed ? ("triangle" as const) : ("none" as const),
      },
    })),
    {
      selector: "node.chosen, node.on-path",
      style: {
        "font-weight": 600,
        "min-zoomed-font-size": 0,
        "border-width": 2.5,
        "border-color": colour("--ink"),
        "underlay-color": colour("--accent"),
        "underlay-opacity": 0.22,
        "underlay-padding": 7,
        "underlay-shape": "ellipse",
        "z-index": 1,
      },
    },
    { selector: "edge.on-path", style: { width: 3.5, "z-index": 1 } },
    { selector: ".off-path", style: { opacity: 0.25 } },
  ];
}
