import { Component, type ReactNode } from "react";
import { Failure } from "../parts/states";

interface Props {
  path: string;
  children: ReactNode;
}

/** Keeps a view that fails to draw from taking the rest of the app with it. */
export class Boundary extends Component<Props, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  override componentDidUpdate(before: Props) {
    if (before.path !== this.props.path) this.setState({ error: undefined });
  }

  override render() {
    const { error } = this.state;
    return error ? <Failure error={error} retry={() => location.reload()} /> : this.props.children;
  }
}
