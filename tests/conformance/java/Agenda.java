import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Delayed;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.server.util.Scheduler;

/** Kafka's clock and background threads, replaced by a list of what is due when. */
final class Agenda implements Time, Scheduler {
    private final TreeMap<Long, List<Runnable>> due = new TreeMap<>();
    private long nowMs;
    private boolean repeating = true;

    Agenda(long startMs) {
        nowMs = startMs;
    }

    /** Moves the clock, doing what falls due on the way. Returns whether anything did. */
    boolean runThrough(long untilMs) {
        boolean ran = false;
        while (!due.isEmpty() && due.firstKey() <= untilMs) {
            Map.Entry<Long, List<Runnable>> next = due.pollFirstEntry();
            nowMs = next.getKey();
            next.getValue().forEach(Runnable::run);
            ran = true;
        }
        nowMs = untilMs;
        return ran;
    }

    /** Does the one-off tasks that still wait, as a shutdown does. */
    void drain() {
        repeating = false;
        while (!due.isEmpty()) due.pollFirstEntry().getValue().forEach(Runnable::run);
    }

    @Override
    public ScheduledFuture<?> schedule(String name, Runnable task, long delayMs, long periodMs) {
        Runnable again = () -> {
            if (!repeating) return;
            task.run();
            schedule(name, task, periodMs, periodMs);
        };
        due.computeIfAbsent(nowMs + delayMs, time -> new ArrayList<>()).add(periodMs > 0 ? again : task);
        return new Receipt();
    }

    @Override public long milliseconds() { return nowMs; }
    @Override public long nanoseconds() { return nowMs * 1_000_000; }
    @Override public void sleep(long ms) { throw new UnsupportedOperationException("a log does not sleep"); }
    @Override public void startup() {}
    @Override public void shutdown() {}
    @Override public void resizeThreadPool(int threads) {}

    /** A log cancels its tasks only as it closes, when the agenda is already drained. */
    private static final class Receipt extends CompletableFuture<Void> implements ScheduledFuture<Void> {
        @Override public long getDelay(TimeUnit unit) { return 0; }
        @Override public int compareTo(Delayed other) { return 0; }
    }
}
