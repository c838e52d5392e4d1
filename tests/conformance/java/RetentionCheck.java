import com.fasterxml.jackson.databind.JsonNode;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.TreeMap;
import org.apache.kafka.storage.internals.log.*;
import org.apache.kafka.storage.log.metrics.BrokerTopicStats;

/** Random stopped partitions: what `scan` calls due must be what Kafka deletes at its first check. */
final class RetentionCheck {
    private static final int CASES = 400;
    private static final BrokerTopicStats STATS = new BrokerTopicStats();

    public static void main(String[] arguments) throws Exception {
        int deleting = 0;
        for (int seed = 0; seed < CASES; seed++) {
            Path dir = Files.createDirectory(Harness.SCRATCH.resolve("seed-" + seed));
            if (compare(seed, dir)) deleting++;
            Harness.remove(dir);
        }
        Harness.require(deleting > CASES / 4 && deleting < CASES, "the cases are too one-sided: " + deleting);
        System.out.println(CASES + " retention checks agree; " + deleting + " delete something.");
    }

    /** Returns whether anything was deleted. */
    private static boolean compare(int seed, Path dir) throws Exception {
        SplittableRandom random = new SplittableRandom(seed);
        Path scenario = Files.writeString(dir.resolve("scenario.json"), RandomScenario.of(seed).toString());
        Harness.output("write", scenario, dir.resolve("data"));
        Path partition = dir.resolve("data/scenario-0");
        if (random.nextInt(3) == 0) disturbAnIndex(partition, random);

        JsonNode written = scan(partition, Map.of(), RandomScenario.START_MS);
        long end = written.get("log_end_offset").asLong();
        long start = random.nextInt(4) == 0 ? random.nextLong(end + 1) : 0;
        long watermark = random.nextInt(4) == 0 ? random.nextLong(start, end + 1) : end;
        Files.writeString(dir.resolve("data/log-start-offset-checkpoint"), "0\n1\nscenario 0 " + start + "\n");
        Files.writeString(dir.resolve("data/replication-offset-checkpoint"), "0\n1\nscenario 0 " + watermark + "\n");
        Files.createFile(dir.resolve("data/.kafka_cleanshutdown"));

        Map<String, String> settings = new TreeMap<>(Map.of(
            "cleanup.policy", List.of("delete", "delete", "delete", "compact", "compact,delete").get(random.nextInt(5)),
            "retention.ms", "" + (random.nextInt(8) == 0 ? -1 : random.nextInt(100_000)),
            "retention.bytes", "" + (random.nextInt(3) > 0 ? -1 : random.nextLong(written.get("log_bytes").asLong() + 2))));

        // The time is on, or just before, the first millisecond at which some segment is said to go.
        List<JsonNode> times = scan(partition, settings, 0).findValues("deletable_at_ms");
        long nowMs = times.get(random.nextInt(times.size())).asLong(RandomScenario.START_MS);
        nowMs = Math.max(0, nowMs - random.nextInt(2));

        List<Long> due = new ArrayList<>();
        for (JsonNode segment : scan(partition, settings, nowMs).get("segments")) {
            if (segment.at("/retention/due").asBoolean()) due.add(segment.get("base_offset").asLong());
        }
        Harness.requireEqual(deletedByKafka(partition, settings, nowMs, start, watermark), due, "seed " + seed);
        return !due.isEmpty();
    }

    /** Removes, cuts or pads an index of a closed segment, which a start after a clean shutdown does not notice. */
    private static void disturbAnIndex(Path partition, SplittableRandom random) throws Exception {
        List<Path> indexes = Harness.files(partition).stream().filter(file -> file.toString().endsWith(".timeindex")).toList();
        if (indexes.size() < 2) return;
        Path index = indexes.get(random.nextInt(indexes.size() - 1));
        switch (random.nextInt(4)) {
            case 0 -> Files.delete(index);
            case 1 -> Files.delete(Path.of(index.toString().replace(".timeindex", ".index")));
            default -> {
                try (RandomAccessFile file = new RandomAccessFile(index.toFile(), "rw")) {
                    file.setLength(12 * random.nextLong(file.length() / 12 + 3));
                }
            }
        }
    }

    private static JsonNode scan(Path partition, Map<String, String> settings, long nowMs) throws Exception {
        List<Object> arguments = new ArrayList<>(List.of(partition, "--json", "--now", nowMs));
        arguments.addAll(List.of("--depth", nowMs % 2 == 0 ? "edges" : "batches"));
        settings.forEach((key, value) -> arguments.addAll(List.of("--set", key + "=" + value.replaceAll(".*,.*", "[$0]"))));
        return Harness.report(arguments.toArray()).at("/partitions/0");
    }

    private static List<Long> deletedByKafka(Path partition, Map<String, String> settings, long nowMs, long start,
                                             long watermark) throws Exception {
        Agenda agenda = new Agenda(nowMs);
        UnifiedLog log = UnifiedLog.create(partition.toFile(), new LogConfig(settings), start, 0, agenda, STATS, agenda,
            900_000, new ProducerStateManagerConfig(86_400_000, false), 600_000, new LogDirFailureChannel(1), true,
            Optional.empty());
        log.updateHighWatermark(watermark);
        List<Long> deleted = new ArrayList<>(log.logSegments().stream().map(LogSegment::baseOffset).toList());
        log.deleteOldSegments();
        log.logSegments().forEach(kept -> deleted.remove(Long.valueOf(kept.baseOffset())));
        agenda.drain();
        log.close();
        return deleted;
    }
}
