// The frame around every view, and the address of each.
import { Route, Switch, useLocation } from "wouter";
import { useQuery } from "../api/client";
import { graphql } from "../api/graphql";
import { useRefreshOn } from "../api/live";
import { ViewerContext, WHO } from "../api/viewer";
import { Home } from "../home/Home";
import { NodeView } from "../node/NodeView";
import { PageByName } from "../node/PageByName";
import { WriteEntry } from "../node/WriteEntry";
import { Notices } from "../parts/Notices";
import { Questions } from "../parts/Questions";
import { Empty, Failure, Loading } from "../parts/states";
import { Review } from "../review/Review";
import { Boundary } from "./Boundary";
import { Header } from "./Header";
import { SignIn } from "./SignIn";
import { useArrival } from "./useArrival";

const CHANGES = graphql("subscription Changes { changes { id } }");

export function App() {
  const { data, error, mutate } = useQuery(WHO, {});
  if (error?.code === "UNAUTHENTICATED") return <SignIn />;
  if (!data) return <main>{error ? <Failure error={error} retry={mutate} /> : <Loading />}</main>;
  return (
    <ViewerContext value={data.viewer}>
      <a className="skip" href="#view">
        Skip to content
      </a>
      <Header name={data.viewer.user.name} />
      <View />
      <Notices />
      <Questions />
    </ViewerContext>
  );
}

function View() {
  useRefreshOn(CHANGES);
  const [path] = useLocation();
  const main = useArrival(path);
  return (
    <main id="view" ref={main} tabIndex={-1}>
      <Boundary path={path}>
        <Switch>
          <Route path="/" component={Home} />
          <Route path="/review" component={Review} />
          <Route path="/write" component={WriteEntry} />
          <Route path="/page" component={PageByName} />
          <Route path="/node/:id/:tab?">
            {({ id, tab }) => <NodeView key={id} id={id} tab={tab ?? ""} />}
          </Route>
          <Route>
            <Empty title="There is nothing at this address" />
          </Route>
        </Switch>
      </Boundary>
    </main>
  );
}
