import type { ISetFormulaCalculationNotificationMutation } from "@univerjs/preset-sheets-core";
import { CommandType, type ICommandInfo } from "@univerjs/presets";

/** Univer starts to calculate 10 ms after a mutation, and says nothing if it finds that it need not. */
const QUIET_MS = 25;

/** Knows whether values may yet change. */
export class Calculation {
  private running = false;
  private timer: ReturnType<typeof setTimeout> | undefined;
  private waiting: (() => void)[] = [];

  get busy(): boolean {
    return this.running || this.timer !== undefined;
  }

  note({ id, type, params }: ICommandInfo): void {
    if (type !== CommandType.MUTATION) return;
    if (id === "formula.mutation.set-formula-calculation-start") this.running = true;
    if (id === "formula.mutation.set-formula-calculation-notification") {
      this.running = (params as ISetFormulaCalculationNotificationMutation).functionsExecutedState == null;
    }
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.timer = undefined;
      if (!this.running) for (const resolve of this.waiting.splice(0)) resolve();
    }, QUIET_MS);
  }

  async settled(): Promise<void> {
    if (this.busy) await new Promise<void>((resolve) => this.waiting.push(resolve));
  }
}
