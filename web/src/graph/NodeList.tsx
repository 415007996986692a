import { Shape } from "./Legend";
import { type DrawnNode, labelOf } from "./picture";

export function NodeList(props: { nodes: DrawnNode[]; onChoose: (id: string) => void }) {
  return (
    <ul className="node-list">
      {props.nodes.map((node) => (
        <li key={node.id}>
          <button type="button" onClick={() => props.onChoose(node.id)}>
            <Shape kind={node.__typename} />
            <span>{labelOf(node)}</span>
          </button>
        </li>
      ))}
    </ul>
  );
}
