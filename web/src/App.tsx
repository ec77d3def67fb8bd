import { HomePage } from "./home/HomePage";
import { Boundary } from "./shell/Boundary";
import { FlowPage } from "./shell/FlowPage";
import { useRoute } from "./shell/navigation";
import "./shell/panels.css";
import "./shell/shell.css";

export function App() {
  const flow = useRoute((route) => route.flow);
  return <Boundary>{flow ? <FlowPage key={flow} path={flow} /> : <HomePage />}</Boundary>;
}
