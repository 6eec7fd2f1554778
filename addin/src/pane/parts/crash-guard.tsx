import { Component, type ReactNode } from "react";

/** Shows the fallback once its children have failed to render, and leaves the rest of the pane standing. */
export class CrashGuard extends Component<{ fallback: ReactNode; children: ReactNode }, { crashed: boolean }> {
  override state = { crashed: false };

  static getDerivedStateFromError() {
    return { crashed: true };
  }

  override render() {
    return this.state.crashed ? this.props.fallback : this.props.children;
  }
}
