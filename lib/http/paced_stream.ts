import type { TimerGroup } from "./timer_group.ts";

/** Time for the chunks before a scripted disconnect to reach the client. */
const FLUSH_MS = 20;

/** The error with which a scripted disconnect fails a stream. */
export class Disconnect extends Error {}

/**
 * Streams `frames` on demand, `delayMs` apart. With `disconnect`, the stream fails after the last frame. `onEnd` is
 * called once, with whether the client read every frame.
 */
export function createPacedStream(
  frames: string[],
  delayMs: number,
  disconnect: boolean,
  timers: TimerGroup,
  onEnd?: (isComplete: boolean) => void,
): ReadableStream<Uint8Array> {
  const encoder = new TextEncoder();
  const cancellation = new AbortController();
  let sentCount = 0;
  return new ReadableStream({
    async pull(controller): Promise<void> {
      const done = sentCount === frames.length;
      const waitMs = done ? disconnect ? FLUSH_MS : 0 : sentCount > 0 ? delayMs : 0;
      if (waitMs > 0) await timers.sleep(waitMs, cancellation.signal);
      if (cancellation.signal.aborted) return;
      if (sentCount === frames.length - 1) onEnd?.(true);
      if (!done) controller.enqueue(encoder.encode(frames[sentCount++]));
      else if (disconnect) controller.error(new Disconnect("understudy: scripted disconnect"));
      else controller.close();
    },
    cancel(): void {
      cancellation.abort();
      if (sentCount < frames.length) onEnd?.(false);
    },
  }, { highWaterMark: 0 });
}
