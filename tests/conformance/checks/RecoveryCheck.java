import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.server.util.KafkaScheduler;
import org.apache.kafka.storage.internals.log.LogConfig;
import org.apache.kafka.storage.internals.log.LogDirFailureChannel;
import org.apache.kafka.storage.internals.log.ProducerStateManagerConfig;
import org.apache.kafka.storage.internals.log.UnifiedLog;
import org.apache.kafka.storage.log.metrics.BrokerTopicStats;

/**
 * Each seed damages a copy of a recorded partition, in a log directory that has crashed or was shut
 * down cleanly. Kafka must then load it as `recovery` and `next_start` say, and load its salvaged
 * copy without a cut.
 */
public final class RecoveryCheck {
    private record Case(String name, String faults, boolean clean, long recoveryPoint, long logStart) {}

    private record Loaded(boolean loaded, Long logEndOffset, long truncatedBytes) {
        static Loaded of(JsonNode json) {
            JsonNode end = json.get("log_end_offset");
            return new Loaded(json.get("loaded").asBoolean(), end.isNull() ? null : end.asLong(), json.get("truncated_bytes").asLong());
        }
    }

    private static final List<String> SOURCES = List.of("broker-4.4/payments-0", "broker-4.4/payments-0",
        "broker-4.4/roll-by-time-0", "broker-4.4/user-profiles-0", "broker-4.4/balances-changelog-0",
        "broker-4.4/codec-lz4-0", "broker-4.4/roll-by-index-1", "broker-4.4/trimmed-0", "killed-4.4/open-txn-0",
        "broker-2.8/upgraded-0", "broker-2.8/v1-compacted-0", "broker-2.8/v0-lz4-0");
    /** The recorded segments are small, so a short interval gives their indexes some entries. */
    private static final String INTERVAL = "256";
    private static final LogConfig CONFIG = new LogConfig(Map.of("index.interval.bytes", INTERVAL));
    private static final BrokerTopicStats STATS = new BrokerTopicStats();
    private static final KafkaScheduler SCHEDULER = new KafkaScheduler(1);

    private static Path work;
    private static String lastError;
    private static int disagreements;

    public static void main(String[] args) throws Exception {
        work = Path.of(args[1]);
        int first = Integer.parseInt(args[2]), count = Integer.parseInt(args[3]);
        SCHEDULER.startup();
        List<Case> cases = new ArrayList<>();
        for (int seed = first; seed < first + count; seed++) cases.add(damage(Path.of(args[0]), seed));
        for (boolean clean : new boolean[] {false, true}) {
            compare(logDir(clean), cases.stream().filter(one -> one.clean == clean).toList());
        }
        System.out.println(count + " faults, each recovered, started and salvaged: " + disagreements + " disagreements");
        System.exit(disagreements == 0 ? 0 : 1);
    }

    private static Path logDir(boolean clean) {
        return work.resolve(clean ? "clean" : "crashed");
    }

    private static Case damage(Path testdata, int seed) throws IOException {
        Random random = new Random(seed * 0x9E3779B97F4A7C15L);
        String source = SOURCES.get(random.nextInt(SOURCES.size())), name = "seed" + seed + "-0";
        boolean clean = random.nextBoolean();
        Path dir = copy(testdata.resolve(source), logDir(clean).resolve(name));
        List<Path> logs = Faults.files(dir, ".log");
        long somewhere = Faults.baseOffset(logs.get(random.nextInt(logs.size()))) + random.nextInt(3);
        Faults.Kind[] kinds = Faults.Kind.values();
        List<Faults.Kind> chosen = new ArrayList<>(List.of(kinds[seed % kinds.length]));
        while (random.nextInt(5) < 2) chosen.add(kinds[random.nextInt(kinds.length)]);
        for (Faults.Kind kind : chosen) new Faults(dir, random).apply(kind);
        return new Case(name, source + " " + chosen, clean, somewhere, random.nextInt(8) == 0 ? somewhere : 0);
    }

    private static void compare(Path dir, List<Case> cases) throws Exception {
        if (cases.isEmpty()) return;
        StringBuilder points = new StringBuilder("0\n" + cases.size() + "\n"), starts = new StringBuilder(points);
        for (Case one : cases) {
            points.append(one.name.replace('-', ' ') + " " + one.recoveryPoint + "\n");
            starts.append(one.name.replace('-', ' ') + " " + one.logStart + "\n");
        }
        Files.writeString(dir.resolve("recovery-point-offset-checkpoint"), points);
        Files.writeString(dir.resolve("log-start-offset-checkpoint"), starts);
        if (cases.get(0).clean) Files.writeString(dir.resolve(".kafka_cleanshutdown"), "");

        Path out = Path.of(dir + "-salvaged");
        Map<String, JsonNode> checked = klogscan("check", dir.toString());
        Map<String, JsonNode> quick = klogscan("check", "--startup", dir.toString());
        Map<String, JsonNode> salvaged = klogscan("salvage", dir.toString(), out.toString());
        for (Case one : cases) {
            Path partition = dir.resolve(one.name);
            expect(one, "recovery", load(partition, false, 0, 0), Loaded.of(checked.get(one.name).get("recovery")));
            Loaded started = load(partition, one.clean, one.recoveryPoint, one.logStart);
            expect(one, "next_start", started, Loaded.of(checked.get(one.name).get("next_start")));
            expect(one, "--startup", started, Loaded.of(quick.get(one.name).get("next_start")));
            long end = salvaged.get(one.name).get("log_end_offset").asLong();
            expect(one, "salvage", load(out.resolve(one.name), false, 0, 0), new Loaded(true, end, 0));
        }
    }

    private static void expect(Case one, String what, Loaded kafka, Loaded klogscan) {
        if (kafka.equals(klogscan)) return;
        disagreements++;
        System.out.println(what + " of " + one + "\n  Kafka    " + kafka + " " + lastError + "\n  klogscan " + klogscan);
    }

    /** The partitions of a report, by name. */
    private static Map<String, JsonNode> klogscan(String... args) throws Exception {
        List<String> command = new ArrayList<>(List.of(System.getenv("KLOGSCAN")));
        command.addAll(List.of(args));
        command.addAll(List.of("--json", "--set", "index.interval.bytes=" + INTERVAL));
        Process process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
        JsonNode report = new ObjectMapper().readTree(process.getInputStream());
        if (process.waitFor() > 1) throw new IllegalStateException(command + " failed");
        Map<String, JsonNode> partitions = new HashMap<>();
        report.get("partitions").forEach(partition -> partitions.put(partition.get("name").asText(), partition));
        return partitions;
    }

    /** Loads a copy of the partition as LogManager would. */
    private static Loaded load(Path partition, boolean clean, long recoveryPoint, long logStart) throws IOException {
        Path copy = copy(partition, Files.createTempDirectory(work, "load").resolve(partition.getFileName()));
        Long end = null;
        lastError = "";
        try {
            UnifiedLog log = UnifiedLog.create(copy.toFile(), CONFIG, logStart, recoveryPoint, SCHEDULER, STATS,
                Time.SYSTEM, 900_000, new ProducerStateManagerConfig(86_400_000, true), 600_000,
                new LogDirFailureChannel(1), clean, Optional.empty());
            end = log.logEndOffset();
            log.closeQuietly();
        } catch (IOException | RuntimeException failure) {
            lastError = failure.toString();
        }
        long truncated = 0;
        for (Path file : Faults.files(partition, ".log")) {
            truncated += Math.max(0, Files.size(file) - copy.resolve(file.getFileName()).toFile().length());
        }
        try {
            Utils.delete(copy.getParent().toFile());
        } catch (IOException racedWithKafka) {
            // Its scheduler writes and deletes files a little later, and the script removes what is left.
        }
        return new Loaded(end != null, end, truncated);
    }

    private static Path copy(Path from, Path to) throws IOException {
        Files.createDirectories(to);
        for (Path file : Faults.files(from, "")) Files.copy(file, to.resolve(file.getFileName()));
        return to;
    }
}
