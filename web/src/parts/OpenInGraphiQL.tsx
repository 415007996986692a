import { print } from "graphql";
import type { Document } from "../api/graphql";
import { Icon } from "./Icon";

export function OpenInGraphiQL<Data, Variables>(props: {
  document: Document<Data, Variables>;
  variables: NoInfer<Variables>;
}) {
  const operation = new URLSearchParams({
    query: print(props.document),
    variables: JSON.stringify(props.variables, null, 2),
  });
  return (
    <a className="to-graphiql" href={`/graphql#${operation}`}>
      <Icon name="code" /> Open in GraphiQL
    </a>
  );
}
