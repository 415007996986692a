import { useQuery } from "../api/client";
import { type Filter, graphql, type NodeKind } from "../api/graphql";
import { useWorkspaces } from "../api/viewer";
import { useParameters } from "../parts/address";
import { sentenceCase } from "../parts/words";

const KINDS: NodeKind[] = ["MEMORY", "PAGE", "ENTRY", "RUN", "INSIGHT"];

const LABELS = graphql(`
  query Labels($workspaceId: ID) {
    projects(workspaceId: $workspaceId, first: 200) { nodes { id name } }
    tags(workspaceId: $workspaceId, first: 200) { nodes { name } }
  }
`);

export function useFilters() {
  const [parameters] = useParameters();
  const tag = parameters.get("tag");
  const filter: Filter = {
    allScopes: true,
    workspaceId: parameters.get("workspace") ?? undefined,
    projectId: parameters.get("project") ?? undefined,
    includeHidden: parameters.has("hidden") || undefined,
    tags: tag ? [tag] : undefined,
  };
  return { filter, kind: KINDS.find((kind) => kind === parameters.get("kind")) };
}

export function Filters() {
  const { filter } = useFilters();
  const { data } = useQuery(LABELS, { workspaceId: filter.workspaceId });
  const tags = new Set([
    ...(data?.tags.nodes.map(({ name }) => name) ?? []),
    ...(filter.tags ?? []),
  ]);
  return (
    <div className="line">
      <Choice name="workspace" options={useWorkspaces()} resets={{ project: "" }} />
      <Choice name="project" options={data?.projects.nodes ?? []} />
      <Choice name="kind" options={KINDS.map((id) => ({ id, name: sentenceCase(id) }))} />
      <Choice name="tag" options={[...tags].map((name) => ({ id: name, name }))} />
      <Toggle name="hidden" title="Retracted, refuted, superseded and archived nodes, and stubs">
        Include hidden
      </Toggle>
    </div>
  );
}

interface ChoiceProps {
  name: string;
  options: { id: string; name: string }[];
  resets?: Record<string, string>;
}

export function Choice({ name, options, resets }: ChoiceProps) {
  const [parameters, change] = useParameters();
  const value = parameters.get(name) ?? "";
  return (
    <select
      className={value ? "pill chosen" : "pill"}
      aria-label={sentenceCase(name)}
      value={value}
      onChange={(event) => change({ ...resets, [name]: event.target.value })}
    >
      <option value="">All {name}s</option>
      {options.map((option) => (
        <option key={option.id} value={option.id}>
          {option.name}
        </option>
      ))}
    </select>
  );
}

export function Toggle(props: { name: string; title: string; children: string }) {
  const [parameters, change] = useParameters();
  const on = parameters.has(props.name);
  return (
    <button
      type="button"
      className="pill"
      title={props.title}
      aria-pressed={on}
      onClick={() => change({ [props.name]: on ? "" : "yes" })}
    >
      {props.children}
    </button>
  );
}
