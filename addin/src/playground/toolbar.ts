/**
 * Univer builds its toolbar again for each menu that a plugin adds, some twenty times as it starts, and draws it before
 * the grid. Here it waits for the grid, and is built once for all the menus that come together.
 */

import {
  DesktopRibbonService,
  IMenuManagerService,
  IRibbonService,
  UniverUIPlugin,
} from "@univerjs/preset-sheets-core";
import { type IPreset, IUniverInstanceService, LifecycleService, LifecycleStages } from "@univerjs/presets";
import { debounceTime, filter, map, merge } from "rxjs";

export function withLateToolbar(preset: IPreset): IPreset {
  const ribbon = { useFactory: lateRibbon, deps: [IMenuManagerService, IUniverInstanceService, LifecycleService] };
  const plugins = preset.plugins.map((entry): IPreset["plugins"][number] => {
    if (!Array.isArray(entry) || entry[0] !== UniverUIPlugin) return entry;
    return [UniverUIPlugin, { ...(entry[1] as object), override: [[IRibbonService, ribbon]] }];
  });
  return { ...preset, plugins };
}

function lateRibbon(menus: IMenuManagerService, units: IUniverInstanceService, lifecycle: LifecycleService) {
  const drawn$ = lifecycle.lifecycle$.pipe(
    filter((stage) => stage === LifecycleStages.Rendered),
    map(() => undefined),
  );
  const late: Pick<IMenuManagerService, "menuChanged$" | "getMenuByPositionKey"> = {
    menuChanged$: merge(menus.menuChanged$, drawn$).pipe(debounceTime(0)),
    getMenuByPositionKey: (key) => (lifecycle.stage < LifecycleStages.Rendered ? [] : menus.getMenuByPositionKey(key)),
  };
  return new DesktopRibbonService(late as IMenuManagerService, units);
}
