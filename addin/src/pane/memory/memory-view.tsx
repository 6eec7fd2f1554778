import { Tab, TabList } from "@fluentui/react-components";
import { Activity, useState } from "react";
import { Page } from "../parts/layout";
import { BlockList } from "./blocks";
import { DocumentList } from "./documents";
import { ImportList } from "./imports";
import { JobList, useJobs } from "./jobs";
import css from "./memory.module.css";

const SHELVES = { Remembered: BlockList, Documents: DocumentList, Imports: ImportList };

export function MemoryView() {
  const [shown, setShown] = useState("Remembered");
  const jobs = useJobs();
  return (
    <>
      <TabList
        className={css.shelves}
        aria-label="Memory"
        size="small"
        appearance="subtle-circular"
        selectedValue={shown}
        onTabSelect={(_, { value }) => setShown(String(value))}
      >
        {Object.keys(SHELVES).map((name) => (
          <Tab key={name} value={name}>
            {name}
          </Tab>
        ))}
      </TabList>
      <Page>
        <JobList jobs={jobs} />
        {Object.entries(SHELVES).map(([name, Shelf]) => (
          <Activity key={name} mode={name === shown ? "visible" : "hidden"}>
            <Shelf jobs={jobs} />
          </Activity>
        ))}
      </Page>
    </>
  );
}
