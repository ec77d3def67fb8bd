import { useDocumentTitle } from "@mantine/hooks";
import { usePageParams } from "../team/pages";
import { History } from "./History";

export default function RunsPage() {
  const start = Number(usePageParams().get("run")) || undefined;
  useDocumentTitle("Runs · Prepline");
  return (
    <main className="production">
      <div className="production-heading">
        <div>
          <h1>Runs</h1>
          <p className="quiet">Of every flow, newest first.</p>
        </div>
      </div>
      <div className="production-card all-runs">
        <History key={start} start={start} />
      </div>
    </main>
  );
}
