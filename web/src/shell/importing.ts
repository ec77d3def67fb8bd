/** A dropped Salesforce Data Processing Engine definition becomes a new flow. */
import { answer, api } from "../api/client";
import { notify, notifyError } from "../notify";
import { navigate, useRoute } from "./navigation";

const MOST_BYTES_SEARCHED = 5_000_000;

/** JSON may be data, so its contents decide. No source reads XML. */
export async function isDefinition(file: File) {
  if (/\.(xml|batchCalcJobDefinition)$/i.test(file.name)) return true;
  if (!/\.json$/i.test(file.name)) return false;
  const text = await file.slice(0, MOST_BYTES_SEARCHED).text();
  return text.includes('"Metadata"') && text.includes('"datasources"');
}

export async function importDefinition(file: File) {
  const sent = api.PUT("/api/imports/dpe", {
    params: { query: { name: file.name, beside: useRoute.getState().flow } },
    body: file as never,
    bodySerializer: () => file,
    headers: { "Content-Type": "application/octet-stream" },
  });
  await answer(sent).then(({ path, summary }) => {
    notify(summary, `Imported ${file.name}`);
    return navigate(path);
  }, notifyError);
}
