import { mountPane } from "./pane/mount";
import { OfficeWorkbook } from "./workbook/office/workbook";

async function findObstacle(): Promise<string | null> {
  if (typeof Office === "undefined") {
    return "Microsoft's office.js did not load. Check the network, then open the pane again.";
  }
  const { host } = await Office.onReady();
  if (host !== Office.HostType.Excel) {
    return "This page is Gridmate's pane, and runs inside Excel. To try it without Excel, open /playground.";
  }
  return Office.context.requirements.isSetSupported("ExcelApi", "1.14")
    ? null
    : "This Excel is too old for Gridmate, which needs Excel 2021, Microsoft 365 or Excel on the web.";
}

const root = document.getElementById("root")!;
void findObstacle().then((obstacle) => {
  if (obstacle) root.querySelector("p")!.textContent = obstacle;
  else mountPane(root, new OfficeWorkbook());
});
