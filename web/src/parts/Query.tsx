// Shows a query's answer, or that it is loading or has failed.
import { type ReactNode, useState } from "react";
import type { SWRConfiguration } from "swr";
import { type ApiError, useQuery } from "../api/client";
import type { Document } from "../api/graphql";
import { Failure, Loading } from "./states";

interface Props<Data, Variables> {
  document: Document<Data, Variables>;
  variables: NoInfer<Variables>;
  options?: SWRConfiguration<NoInfer<Data>, ApiError>;
  children: (data: NoInfer<Data>) => ReactNode;
}

export function Query<Data, Variables>(props: Props<Data, Variables>) {
  const { data, error, mutate } = useQuery(props.document, props.variables, props.options);
  return (
    <>
      {error && <Failure error={error} retry={mutate} />}
      {data ? props.children(data) : !error && <Loading />}
    </>
  );
}

interface PagedProps<Data, Variables> extends Props<Data, Variables> {
  pageInfo: (data: NoInfer<Data>) => { hasNextPage: boolean; endCursor: string | null } | undefined;
}

/** Like `Query`, for a document that takes `$after`: `children` is called for each page shown. */
export function Paged<Data, Variables>(props: PagedProps<Data, Variables>) {
  const [more, setMore] = useState(false);
  return (
    <Query {...props}>
      {(data) => {
        const page = props.pageInfo(data);
        return (
          <>
            {props.children(data)}
            {page?.hasNextPage &&
              (more ? (
                <Paged {...props} variables={{ ...props.variables, after: page.endCursor }} />
              ) : (
                <button type="button" className="more" onClick={() => setMore(true)}>
                  Show more
                </button>
              ))}
          </>
        );
      }}
    </Query>
  );
}
