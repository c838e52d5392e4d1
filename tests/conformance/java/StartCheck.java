// Step: starts, from Kafka 4.4
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.IsolationLevel;

/**
 * A real broker starts on each kind of fault that `write` makes, after a clean shutdown and after a crash, and must
 * do what `check` foretold. Each fault has a topic of its name. The faults that are said to let the broker start
 * share one start, and each of the others gets its own.
 */
final class StartCheck {
    private static final Pattern FAULT_IN_HELP = Pattern.compile("(?m)^ +- ([a-z]+-[a-z-]+):");
    private static final String SCENARIO = """
        {"duration": "100m", "end": "2026-06-01", "config": {"segment.ms": "30m"},
         "traffic": [{"every": "1m", "records": 20, "value_bytes": 200, "values": "text", "producers": 2}]}""";

    private final Broker broker = new Broker();
    private final List<String> faults;

    private StartCheck() throws Exception {
        String help = new String(Harness.output("write", "--help")).split("--fault <NAME>")[1].split("--help")[0];
        faults = FAULT_IN_HELP.matcher(help).results().map(match -> match.group(1)).toList();
        Harness.require(faults.contains("torn-tail"), "the help lists no faults");
    }

    public static void main(String[] arguments) throws Exception {
        StartCheck check = new StartCheck();
        check.broker.createTopics(check.faults, Map.of());
        for (boolean crashed : List.of(false, true)) {
            List<String> fatal = new ArrayList<>();
            for (String fault : check.faults) {
                if (outcome(check.forecast(List.of(fault), crashed)).equals("refuses")) fatal.add(fault);
            }
            List<String> others = check.faults.stream().filter(fault -> !fatal.contains(fault)).toList();
            check.compare(check.forecast(others, crashed));
            for (String fault : fatal) {
                check.forecast(List.of(fault), crashed);
                Harness.require(!check.broker.starts(), "the broker starts in spite of " + fault);
            }
            System.out.printf("After a %s the broker ends %d damaged logs as foretold, and refuses %s.%n",
                crashed ? "crash" : "clean shutdown", others.size(), fatal);
        }
        check.salvage();
        check.offline();
    }

    /** Writes every topic, some with their fault, and checks the result. */
    private JsonNode forecast(List<String> damaged, boolean crashed) throws Exception {
        Map<String, ObjectNode> scenarios = new TreeMap<>();
        for (String fault : faults) {
            scenarios.put(fault, Harness.object(SCENARIO));
            if (damaged.contains(fault)) scenarios.get(fault).putArray("faults").add(fault);
        }
        broker.write(scenarios, crashed);
        // Without a recovery point, a crash has the broker recover the damaged segment wherever it lies.
        if (crashed) Files.delete(broker.logDir.resolve("recovery-point-offset-checkpoint"));
        return check();
    }

    private JsonNode check() throws Exception {
        return Harness.report("check", broker.home, "--json", "--fail-on", "never");
    }

    private static String outcome(JsonNode report) {
        return report.at("/starts/0/outcome").asText();
    }

    /** Starts the broker, and returns the bytes that it cut from all the logs. */
    private long compare(JsonNode report) throws Exception {
        Map<String, Long> before = logBytes();
        broker.start();
        Map<String, Long> ends = broker.offsets(faults, OffsetSpec.latest(), IsolationLevel.READ_UNCOMMITTED);
        broker.stop();
        Map<String, Long> after = logBytes();
        long cut = 0;
        for (JsonNode partition : report.get("partitions")) {
            String topic = partition.get("topic").asText();
            if (ends.containsKey(topic)) {
                JsonNode foretold = partition.get("next_start");
                Harness.requireEqual(ends.remove(topic), foretold.get("log_end_offset").asLong(), "the end of " + topic);
                Harness.requireEqual(before.get(topic) - after.get(topic), foretold.get("truncated_bytes").asLong(), "the cut in " + topic);
                cut += before.get(topic) - after.get(topic);
            }
        }
        Harness.requireEqual(Map.of(), ends, "topics without a forecast");
        return cut;
    }

    private Map<String, Long> logBytes() throws Exception {
        Map<String, Long> sizes = new TreeMap<>();
        for (String topic : faults) {
            for (Path file : Harness.files(broker.logDir.resolve(topic + "-0"))) {
                if (file.toString().endsWith(".log")) sizes.merge(topic, Files.size(file), Long::sum);
            }
        }
        return sizes;
    }

    /** Each damaged partition gives way to its salvaged copy, which a full recovery must leave whole. */
    private void salvage() throws Exception {
        forecast(faults.stream().filter(fault -> !fault.equals("foreign-directory")).toList(), true);
        Path out = Harness.SCRATCH.resolve("salvaged");
        Harness.output("salvage", broker.logDir, out);
        for (String topic : faults) {
            Harness.remove(broker.logDir.resolve(topic + "-0"));
            Files.move(out.resolve(topic + "-0"), broker.logDir.resolve(topic + "-0"));
        }
        Harness.requireEqual(0L, compare(check()), "bytes cut from salvaged logs");
        Harness.require(!broker.log().contains("-stray"), "the broker set a salvaged log aside");
        System.out.println("It loads " + faults.size() + " salvaged logs without a cut.");
    }

    /** With a second log directory, a malformed checkpoint costs only its own. */
    private void offline() throws Exception {
        broker.addLogDir(broker.home.resolve("more"));
        Harness.requireEqual("directory_offline", outcome(forecast(List.of("corrupt-checkpoint"), false)), "the forecast");
        broker.start();
        try (Admin admin = broker.admin()) {
            var dirs = admin.describeLogDirs(List.of(1)).allDescriptions().get().get(1);
            List<String> offline = dirs.keySet().stream().filter(dir -> dirs.get(dir).error() != null).toList();
            Harness.requireEqual(List.of(broker.logDir.toString()), offline, "offline directories");
        }
        broker.stop();
        System.out.println("With two log directories it takes the one foretold offline.");
    }
}
