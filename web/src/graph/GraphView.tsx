import { useState } from "react";
import useSWR from "swr";
import type { ApiError } from "../api/client";
import { graphql, type Rel } from "../api/graphql";
import { useParameters } from "../parts/address";
import { CARD, NodeRow } from "../parts/NodeCard";
import { OpenInGraphiQL } from "../parts/OpenInGraphiQL";
import { Query } from "../parts/Query";
import { Failure, Loading } from "../parts/states";
import { counted } from "../parts/words";
import { RELATIONS } from "./appearance";
import { Canvas } from "./Canvas";
import { Kinds, RelationFilter } from "./Legend";
import { NodeList } from "./NodeList";
import { PathFinder } from "./PathFinder";
import { AROUND, loadPicture, MOST_NODES, PATH, type Picture, type Request } from "./picture";

const CHOSEN = graphql("query Chosen($id: ID!) { node(id: $id) { ...Card } }", [CARD]);
const DEPTHS = [1, 2, 3];

export default function GraphView({ id, workspaceId }: { id: string; workspaceId: string }) {
  const [parameters, change] = useParameters();
  const listed = (name: string) => parameters.get(name)?.split(",") ?? [];
  const hidden = listed("hide");
  const request: Request = {
    from: id,
    rel: (Object.keys(RELATIONS) as Rel[]).filter((rel) => !hidden.includes(rel)),
    depth: DEPTHS.find((depth) => depth === Number(parameters.get("depth"))) ?? 1,
    expanded: listed("expand"),
    to: parameters.get("to"),
  };
  const { from, rel, depth, expanded, to } = request;
  const loaded = useSWR<Picture, ApiError>(request, loadPicture, { keepPreviousData: true });
  const picture = loaded.data;
  const [chosen, setChosen] = useState(id);

  function expand(node: string) {
    setChosen(node);
    if (node !== id) change({ expand: [...new Set([...expanded, node])].join() });
  }
  function toggle(one: Rel) {
    const next = hidden.includes(one) ? hidden.filter((rel) => rel !== one) : [...hidden, one];
    change({ hide: next.join() });
  }

  return (
    <>
      <div className="line toolbar">
        <div className="segments">
          {DEPTHS.map((each) => (
            <button
              key={each}
              type="button"
              aria-pressed={each === depth}
              onClick={() => change({ depth: String(each), expand: "" })}
            >
              {counted(each, "hop")}
            </button>
          ))}
        </div>
        <RelationFilter shown={rel} toggle={toggle} />
      </div>
      {loaded.error && <Failure error={loaded.error} retry={loaded.mutate} />}
      {!picture && !loaded.error && <Loading />}
      {picture && (
        <div className="columns">
          <div className="card">
            <div className="line legend">
              <Kinds />
              <span className={picture.cut ? "badge stale" : "meta"} role="status">
                {picture.cut && "Cut at "}
                {counted(picture.nodes.length, "node")}, {counted(picture.links.length, "link")}
              </span>
            </div>
            <Canvas
              picture={picture}
              loading={loaded.isLoading}
              chosen={chosen}
              onChoose={expand}
            />
          </div>
          <aside aria-label="Nodes of the graph" className="beside-graph">
            <div className="card rows">
              <Query
                document={CHOSEN}
                variables={{ id: chosen }}
                options={{ keepPreviousData: true }}
              >
                {({ node }) => node && <NodeRow node={node} />}
              </Query>
            </div>
            <PathFinder
              workspaceId={workspaceId}
              path={picture.path}
              findPathTo={(node) => change({ to: node })}
              onChoose={expand}
            />
            <section>
              <h2 className="label">Click a node to expand it</h2>
              <NodeList nodes={picture.nodes} onChoose={expand} />
            </section>
            {to ? (
              <OpenInGraphiQL document={PATH} variables={{ from, to, rel }} />
            ) : (
              <OpenInGraphiQL
                document={AROUND}
                variables={{ from, rel, depth, limit: MOST_NODES }}
              />
            )}
          </aside>
        </div>
      )}
    </>
  );
}
