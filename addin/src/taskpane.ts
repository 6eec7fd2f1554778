import { mountPane } from "./pane/mount";
import { findObstacle } from "./workbook/office/ready";
import { OfficeWorkbook } from "./workbook/office/workbook";

const root = document.getElementById("root")!;
void findObstacle().then((obstacle) => {
  if (obstacle) root.querySelector("p")!.textContent = obstacle;
  else mountPane(root, new OfficeWorkbook());
});
