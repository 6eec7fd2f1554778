import { supports } from "./run";

/** Waits for Office, and says in plain words why the page cannot work here, if it cannot. */
export async function findObstacle(): Promise<string | null> {
  if (typeof Office === "undefined") {
    return "Microsoft's office.js did not load. Check the network, then open the pane again.";
  }
  const { host } = await Office.onReady();
  if (host !== Office.HostType.Excel) {
    return "This page runs inside Excel. To try Gridmate without Excel, open /playground.";
  }
  return supports("1.14")
    ? null
    : "This Excel is too old for Gridmate, which needs Excel 2021, Microsoft 365 or Excel on the web.";
}
