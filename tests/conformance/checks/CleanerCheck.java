import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.lang.reflect.Proxy;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.*;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.server.util.KafkaScheduler;
import org.apache.kafka.storage.internals.log.*;
import org.apache.kafka.storage.internals.utils.Throttler;
import org.apache.kafka.storage.log.metrics.BrokerTopicStats;

/**
 * Grows a random compacted log in Kafka's storage engine, with transactions, old formats and earlier
 * passes of the cleaner. It then copies the log, lets the cleaner take one more turn, and compares
 * the outcome with klogscan's forecast from the copy.
 */
public class CleanerCheck {
    static final long MINUTE = 60_000;
    static final BrokerTopicStats STATS = new BrokerTopicStats();
    static final Path SCRATCH = Path.of(System.getenv("SCRATCH"));
    /** How often each kind of case came up, to show that the comparison is not an empty one. */
    static final Map<String, Long> SEEN = new TreeMap<>();

    final Random random;
    final Map<String, String> settings = new TreeMap<>();
    final Path home;
    final UnifiedLog log;
    final LogCleanerManager manager;
    final List<String> faults = new ArrayList<>();
    /** The next sequence number of each producer. All but the first are transactional. */
    final int[] sequences = new int[4];
    final int keys;
    long now = 1_700_000_000_000L;
    final Time clock = (Time) Proxy.newProxyInstance(Time.class.getClassLoader(), new Class<?>[] {Time.class},
        (proxy, method, args) -> method.getName().equals("milliseconds") ? now : method.invoke(Time.SYSTEM, args));

    public static void main(String[] args) throws Exception {
        int first = Integer.parseInt(args[0]), count = Integer.parseInt(args[1]), failed = 0;
        for (int seed = first; seed < first + count; seed++) {
            CleanerCheck check = new CleanerCheck(seed);
            check.grow();
            check.compare();
            check.log.close();
            for (String fault : check.faults) System.out.println("seed " + seed + ": " + fault);
            if (!check.faults.isEmpty()) failed++;
        }
        System.out.println((count - failed) + " of " + count + " logs agree; " + SEEN);
        System.exit(failed == 0 ? 0 : 1);
    }

    CleanerCheck(int seed) throws Exception {
        random = new Random(new SplittableRandom(seed).nextLong());
        keys = pick(3, 12, 60);
        settings.put("cleanup.policy", "compact");
        settings.put("min.cleanable.dirty.ratio", pick("0.01", "0.01", "0.3", "0.5", "0.9"));
        settings.put("delete.retention.ms", "" + pick(0, 5, 30, 1440) * MINUTE);
        settings.put("min.compaction.lag.ms", "" + pick(0, 0, 20) * MINUTE);
        settings.put("max.compaction.lag.ms", "" + pick(60, 100_000) * MINUTE);
        settings.put("index.interval.bytes", pick("100", "4096"));
        home = SCRATCH.resolve("seed" + seed);
        File dir = Files.createDirectories(home.resolve("after/t-0")).toFile();
        LogDirFailureChannel failures = new LogDirFailureChannel(1);
        log = UnifiedLog.create(dir, new LogConfig(settings), 0, 0, new KafkaScheduler(1), STATS, clock, 900_000,
            new ProducerStateManagerConfig(86_400_000, false), 600_000, failures, true, Optional.empty());
        manager = new LogCleanerManager(List.of(dir.getParentFile()),
            new ConcurrentHashMap<>(Map.of(log.topicPartition(), log)), failures);
    }

    @SafeVarargs
    private <T> T pick(T... choices) {
        return choices[random.nextInt(choices.length)];
    }

    void grow() throws Exception {
        int steps = 20 + random.nextInt(130), legacySteps = pick(0, 0, steps / 2, steps);
        boolean transactional = random.nextInt(3) > 0;
        for (int step = 0; step < steps; step++) {
            now += random.nextInt(3) * MINUTE;
            int dice = random.nextInt(100), producer = transactional ? random.nextInt(5) - 1 : -1;
            if (dice < 10) {
                if (log.activeSegment().size() > 0) log.roll();
            } else if (dice < 14 && step >= legacySteps) {
                // A small map fills up, which leaves the checkpoint in the middle of a segment.
                takeTurn(pick(24 * 12, 1 << 16));
            } else if (dice == 14) {
                log.maybeIncrementLogStartOffset(random.nextLong(log.logEndOffset() / 3 + 1),
                    LogStartOffsetIncrementReason.ClientRecordDeletion);
            } else if (step < legacySteps) {
                append(batch((byte) random.nextInt(2), -1));
            } else if (producer > 0 && dice < 55) {
                var marker = new EndTransactionMarker(pick(ControlRecordType.COMMIT, ControlRecordType.ABORT), 0);
                append(MemoryRecords.withEndTransactionMarker(log.logEndOffset(), now, 0, producer, (short) 0, marker));
            } else {
                append(batch((byte) 2, producer));
            }
        }
        now += pick(0, 10, 100) * MINUTE;
    }

    MemoryRecords batch(byte magic, int producer) {
        SimpleRecord[] records = new SimpleRecord[1 + random.nextInt(5)];
        for (int i = 0; i < records.length; i++) {
            byte[] key = random.nextInt(40) == 0 ? null : ("key" + random.nextInt(keys)).getBytes();
            byte[] value = random.nextInt(5) == 0 ? null : new byte[random.nextInt(60)];
            if (value != null) random.nextBytes(value);
            records[i] = new SimpleRecord(magic == 0 ? -1 : now, key, value);
        }
        Compression codec = pick(Compression.NONE, Compression.NONE, Compression.gzip().build());
        int sequence = producer < 0 ? -1 : (sequences[producer] += records.length) - records.length;
        return MemoryRecords.withRecords(magic, log.logEndOffset(), codec, TimestampType.CREATE_TIME, producer,
            (short) (producer < 0 ? -1 : 0), sequence, magic < 2 ? -1 : 0, producer > 0, records);
    }

    void append(MemoryRecords records) throws Exception {
        log.appendAsFollower(records, 0);
        log.updateHighWatermark(log.logEndOffset());
        log.activeSegment().log().file().setLastModified(now);
    }

    /** One turn of the cleaner. Returns the range that it chose, if it did. */
    Optional<LogToClean> takeTurn(int mapBytes) throws Exception {
        Optional<LogToClean> chosen = manager.grabFilthiestCompactedLog(clock, new PreCleanStats());
        if (chosen.isPresent()) {
            Throttler unlimited = new Throttler(Double.MAX_VALUE, 300, "cleaner-io", "bytes", clock);
            Cleaner cleaner = new Cleaner(0, new SkimpyOffsetMap(mapBytes), 1 << 16, 1 << 20, 0.9, unlimited, clock, tp -> {});
            manager.doneCleaning(log.topicPartition(), log.parentDirFile(), cleaner.clean(chosen.get()).getKey());
        }
        return chosen;
    }

    void compare() throws Exception {
        Path before = copy("before");
        long sizeBefore = log.size();
        List<String> flags = new ArrayList<>(List.of(before.toString(), "--now", "" + now));
        settings.forEach((key, value) -> flags.addAll(List.of("--set", key + "=" + value)));
        JsonNode producers = klogscan("producers", flags).at("/partitions/0");
        expect("last stable offset", log.lastStableOffset(), producers.get("last_stable_offset"));
        expect("sequence gaps", 0, producers.at("/history/sequence_gap_count"));
        flags.addAll(List.of("--surviving-offsets", "--key-memory", pick("1KiB", "1MiB")));
        JsonNode forecast = klogscan("compaction", flags).at("/partitions/0");

        Optional<LogToClean> chosen = takeTurn(1 << 16);
        expect("chosen", chosen.isPresent(), forecast.get("chosen"));
        List<Long> offsets = new ArrayList<>();
        log.logSegments().forEach(segment -> segment.log().records().forEach(record -> offsets.add(record.offset())));
        expect("surviving offsets", offsets.toString().replace(" ", ""), forecast.at("/records/surviving_offsets"));
        SEEN.merge(forecast.get("standing").asText(), 1L, Long::sum);
        if (chosen.isEmpty()) return;

        expect("first dirty offset", chosen.get().firstDirtyOffset(), forecast.get("first_dirty_offset"));
        expect("first uncleanable offset", chosen.get().firstUncleanableOffset(), forecast.get("first_uncleanable_offset"));
        expect("ratio", chosen.get().cleanableRatio(), forecast.get("cleanable_ratio").asDouble());
        for (String kind : List.of("superseded", "aborted", "keyless", "tombstones", "markers")) {
            SEEN.merge("removed " + kind, forecast.at("/records/pass/" + kind).asLong(), Long::sum);
        }
        SEEN.merge("bytes freed", sizeBefore - log.size(), Long::sum);
        SEEN.merge("bytes forecast", forecast.at("/records/pass/freed_bytes").asLong(), Long::sum);
        JsonNode diff = klogscan("diff", List.of(before.toString(), copy("cleaned").toString(), "--set", "cleanup.policy=compact"));
        expect("divergence of a log from itself, once cleaned", null, diff.at("/partitions/0/first_divergent_offset"));
    }

    /** Copies the live log, as an operator would, beside the checkpoints of a broker. */
    Path copy(String name) throws Exception {
        Path dir = Files.createDirectories(home.resolve(name).resolve("t-0"));
        for (File file : log.dir().listFiles(file -> !file.getName().endsWith(".deleted"))) {
            Path to = dir.resolve(file.getName());
            boolean padded = file.length() > 1 << 20;
            // The active indexes are 10 MiB of zeros after their few entries.
            try (var in = Files.newInputStream(file.toPath())) {
                Files.write(to, padded ? in.readNBytes(24 * 512) : in.readAllBytes());
            }
            to.toFile().setLastModified(file.lastModified());
        }
        Files.copy(home.resolve("after/cleaner-offset-checkpoint"), dir.resolveSibling("cleaner-offset-checkpoint"));
        Files.writeString(dir.resolveSibling("log-start-offset-checkpoint"), "0\n1\nt 0 " + log.logStartOffset() + "\n");
        return dir;
    }

    void expect(String what, Object kafka, Object klogscan) {
        if (!String.valueOf(kafka).equals(String.valueOf(klogscan))) {
            faults.add(what + ": Kafka has " + kafka + ", klogscan " + klogscan);
        }
    }

    static JsonNode klogscan(String verb, List<String> flags) throws Exception {
        List<String> command = new ArrayList<>(List.of(System.getenv("KLOGSCAN"), verb, "--json"));
        command.addAll(flags);
        Process process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
        return new ObjectMapper().readTree(process.getInputStream());
    }
}
