import { Button } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import { Component, type ReactNode } from "react";
import { messageOf } from "../words";
import { Message } from "./Message";

/** Keeps a fault in one pane from blanking the whole page. */
export class Boundary extends Component<{ children: ReactNode }, { error: unknown }> {
  state = { error: null };

  static getDerivedStateFromError(error: unknown) {
    return { error };
  }

  componentDidCatch(error: unknown) {
    reportError(error);
  }

  render() {
    if (!this.state.error) return this.props.children;
    const retry = (
      <Button variant="default" onClick={() => this.setState({ error: null })}>
        Try again
      </Button>
    );
    return (
      <Message icon={IconAlertTriangle} title="This could not be shown" actions={retry} isError>
        {messageOf(this.state.error)}
      </Message>
    );
  }
}
