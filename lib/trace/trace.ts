import type { EventFields, TraceEvent } from "./events.ts";

/** Read access to a trace. */
export interface TraceReader {
  /** The events of `type`, in order. */
  list<Type extends keyof EventFields>(type: Type): readonly TraceEvent<Type>[];
}

/** The append-only log of one run. */
export class Trace implements TraceReader {
  readonly #eventsByType = new Map<keyof EventFields, unknown[]>();
  /** When each event was appended. */
  readonly #times: number[] = [];
  #isClosed = false;

  /** Returns the event's sequence number. */
  append<Type extends keyof EventFields>(type: Type, fields: EventFields[Type]): number {
    if (this.#isClosed) return this.#times.length;
    if (!this.#eventsByType.has(type)) this.#eventsByType.set(type, []);
    this.#eventsByType.get(type)!.push(Object.freeze({ ...fields, type, sequence: this.#times.length }));
    return this.#times.push(Date.now()) - 1;
  }

  /** The sequence number of the last event at `time`, in milliseconds since the epoch. */
  findSequence(time: number): number {
    return this.#times.findLastIndex((eventTime) => eventTime <= time);
  }

  list<Type extends keyof EventFields>(type: Type): readonly TraceEvent<Type>[] {
    return this.#eventsByType.get(type) as TraceEvent<Type>[] ?? [];
  }

  /** Ends the log. A request that completes after the agent has exited cannot affect the verdict. */
  close(): TraceReader {
    this.#isClosed = true;
    return this;
  }
}
