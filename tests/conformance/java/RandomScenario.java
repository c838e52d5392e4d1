import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.SplittableRandom;

/** A small scenario from a seed. Its times lie on a coarse grid, so that events often meet. */
final class RandomScenario {
    static final long START_MS = 1_767_225_600_000L;
    private static final int STEPS = 240;

    private final SplittableRandom random;
    private final long stepMs;
    /** Sizes near the least segment.bytes of a real topic, or else tiny ones under the internal setting. */
    private final boolean large;

    private RandomScenario(long seed) {
        random = new SplittableRandom(seed);
        stepMs = oneOf(1L, 250L, 60_000L, 1_800_000L);
        large = percent(8);
    }

    static ObjectNode of(long seed) {
        return new RandomScenario(seed).scenario();
    }

    private ObjectNode scenario() {
        ObjectNode scenario = Harness.JSON.createObjectNode().put("duration_ms", STEPS * stepMs)
            .put("first_check_ms", time(0, 20)).put("check_interval_ms", time(1, 25));
        ObjectNode config = scenario.putObject("config");
        addSettings(config, 1);
        boolean compacted = config.path("cleanup.policy").asText().contains("compact");
        ArrayNode traffic = scenario.putArray("traffic");
        for (int left = oneOf(1, 1, 2, 2, 3); left > 0; left--) addStream(traffic.addObject(), left, compacted);

        ArrayNode changes = scenario.putArray("changes");
        for (int step = random.nextInt(2 * STEPS); step < STEPS; step += 1 + random.nextInt(STEPS)) {
            ObjectNode change = changes.addObject().put("at_ms", step * stepMs);
            if (percent(60)) addSettings(change.putObject("config"), 2);
            if (percent(35)) change.put("leader_epoch", step + 1);
            if (percent(45)) change.put("delete_records_before", random.nextInt(150));
        }
        return scenario;
    }

    /** A higher rarity leaves more settings alone. */
    private void addSettings(ObjectNode config, int rarity) {
        Object[][] candidates = {
            {80, "retention.ms", oneOf(-1L, time(0, 5), time(1, 30), time(1, 100))},
            {60, "segment.ms", time(8, 90)},
            {40, "retention.bytes", percent(10) ? 0 : random.nextInt(large ? 3 << 20 : 30_000)},
            {large ? 100 : 0, "segment.bytes", (1 << 20) + oneOf(0, random.nextInt(50_000))},
            {large ? 0 : 35, "internal.segment.bytes", random.nextInt(500, 15_000)},
            {35, "segment.index.bytes", percent(4) ? random.nextInt(12, 24) : random.nextInt(36, 200)},
            {55, "index.interval.bytes", oneOf(0, 144, random.nextInt(1500))},
            {30, "cleanup.policy", oneOf("compact", "compact,delete", "delete", "")},
            {30, "max.compaction.lag.ms", time(5, 60)},
            {15, "message.timestamp.type", oneOf("LogAppendTime", "LogAppendTime", "CreateTime")},
            {50, "message.timestamp.after.max.ms", oneOf(time(0, 50), Long.MAX_VALUE, Long.MAX_VALUE)},
            {12, "message.timestamp.before.max.ms", time(0, 50)},
            {10, "max.message.bytes", oneOf(144, random.nextInt(100, 1500), 2_000_000)},
            {50, "file.delete.delay.ms", time(0, 30)},
        };
        for (Object[] candidate : candidates) {
            if (percent((int) candidate[0] / rarity)) config.put((String) candidate[1], candidate[2].toString());
        }
    }

    private void addStream(ObjectNode stream, int number, boolean compacted) {
        stream.put("every_ms", time(large ? 8 : 1, 14));
        stream.put("value_bytes", large ? random.nextInt(150_000) : (int) oneOf(0, 74, random.nextInt(300)));
        if (percent(35)) stream.put("from_ms", time(0, 150));
        if (percent(35)) stream.put("until_ms", time(0, STEPS));
        if (percent(35)) stream.put("records", large ? 2 : (int) oneOf(2, 3, 10, 66));
        if (percent(10) && !large) stream.put("batches", 2);
        if (percent(compacted ? 85 : 30)) stream.put("key_bytes", oneOf(0, 1, 8)).put("keys", oneOf(1, 11, 1000));
        if (percent(15)) stream.put("tombstone_every", oneOf(1, 2, 7));
        if (percent(40)) stream.put("timestamp_shift_ms", oneOf(time(0, 60), -time(0, 60), -time(0, 400)));
        if (percent(6)) stream.put("timestamps", false);
        if (percent(10) && stream.path("records").asInt(1) < 10) {
            stream.put("format", oneOf("v0", "v1"));
            return;
        }
        if (percent(15)) stream.putObject("headers").put("trace", "abc").putNull("flag");
        // Kafka's snapshots list producers in the order of a hash table, which for ids below 16 is theirs.
        if (percent(35)) stream.put("producer_id", 4 * number).put("producers", oneOf(1, 1, 3));
        if (stream.has("producer_id") && percent(65)) {
            stream.putObject("transactions").put("batches", oneOf(1, 3, 20)).put("abort_every", oneOf(1, 2, 5))
                .put("leave_open", percent(40));
        }
    }

    /** On the grid, or a millisecond past it. */
    private long time(int leastSteps, int mostSteps) {
        return random.nextInt(leastSteps, mostSteps + 1) * stepMs + (percent(20) ? 1 : 0);
    }

    private boolean percent(int chance) {
        return random.nextInt(100) < chance;
    }

    @SafeVarargs
    private <T> T oneOf(T... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
