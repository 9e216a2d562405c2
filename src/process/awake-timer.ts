const LONGEST_TICK_MS = 1000;
const FEWEST_TICKS = 4;

interface AwakeTimer {
  restart(): void;
  stop(): void;
}

/**
 * Calls back after this many seconds in which this process was running. A plain timer would fire the moment a stopped
 * process or a sleeping laptop wakes, and end an agent that had no chance to work.
 */
export function afterAwake(seconds: number, action: () => void): AwakeTimer {
  const limit = seconds * 1000;
  const tick = Math.min(LONGEST_TICK_MS, limit / FEWEST_TICKS);
  let elapsed = 0;
  let last = performance.now();
  const timer = setInterval(() => {
    const now = performance.now();
    elapsed += Math.min(now - last, 2 * tick);
    last = now;
    if (elapsed < limit) return;
    clearInterval(timer);
    action();
  }, tick);
  return {
    restart() {
      elapsed = 0;
      last = performance.now();
    },
    stop: () => clearInterval(timer),
  };
}
