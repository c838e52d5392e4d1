// Step: advice, from Kafka 4.4
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.IsolationLevel;

/**
 * The commands that findings print are pasted into a shell beside a running broker, and must end those findings.
 * klogscan reads the directory while the broker holds it.
 */
final class AdviceCheck {
    private static final Map<String, String> TOOLS = Map.of(
        "kafka-configs.sh", "org.apache.kafka.tools.ConfigCommand",
        "kafka-delete-records.sh", "org.apache.kafka.tools.DeleteRecordsCommand",
        "kafka-transactions.sh", "org.apache.kafka.tools.TransactionsCommand");
    private static final String HANGING = """
        {"duration": "100m", "end": "now",
         "traffic": [{"every": "1m", "value_bytes": 20, "transactions": {"batches": 60, "leave_open": true}}]}""";
    /** Its name starts with a hyphen, which a tool could take for a flag. */
    private static final String SLOW_TOPIC = "-slow.topic";
    private static final String SLOW = """
        {"duration": "4d", "end": "now", "traffic": [{"every": "1h", "value_bytes": 20}]}""";
    private static final String FUTURE = """
        {"duration": "2d", "end": "now", "config": {"segment.ms": "1h", "message.timestamp.after.max.ms": "1000d"},
         "traffic": [{"every": "10m", "value_bytes": 20},
                     {"from": "90m", "every": "9d", "value_bytes": 20, "timestamp_shift": "400d"}]}""";

    private final Broker broker = new Broker();
    private final Path bin = Files.createDirectory(Harness.SCRATCH.resolve("bin"));

    private AdviceCheck() throws Exception {
        for (Map.Entry<String, String> tool : TOOLS.entrySet()) {
            String script = "#!/bin/sh\nexec java -XX:TieredStopAtLevel=1 -Dorg.slf4j.simpleLogger.defaultLogLevel=error"
                + " -cp \"$KAFKA_CLASSPATH\" " + tool.getValue() + " \"$@\"\n";
            Files.setPosixFilePermissions(Files.writeString(bin.resolve(tool.getKey()), script), PosixFilePermissions.fromString("rwx------"));
        }
    }

    public static void main(String[] arguments) throws Exception {
        AdviceCheck check = new AdviceCheck();
        Map<String, ObjectNode> topics = Map.of(
            "hanging", Harness.object(HANGING), SLOW_TOPIC, Harness.object(SLOW), "future", Harness.object(FUTURE));
        check.broker.createTopics(topics.keySet(), Map.of("retention.ms", "43200000"));
        check.broker.write(topics, false);
        check.broker.start();
        check.abort();
        check.shortenSegments();
        check.deleteRecords();
        check.broker.stop();
    }

    private void abort() throws Exception {
        JsonNode before = report("producers", "hanging");
        long stuckAt = offset("hanging", OffsetSpec.latest());
        Harness.requireEqual(stuckAt, before.at("/partitions/0/last_stable_offset").asLong(), "the last stable offset");
        paste(before, "hanging-transaction", " find-hanging ");
        paste(before, "hanging-transaction", " abort ");
        long end = before.at("/partitions/0/log_end_offset").asLong();
        await("the abort to release the log", () -> offset("hanging", OffsetSpec.latest()) == end + 1);
        Harness.requireEqual(0, report("producers", "hanging").at("/partitions/0/open_transactions").size(), "open transactions");
        System.out.println("The printed abort moves the last stable offset from " + stuckAt + " to the log end.");
    }

    private void shortenSegments() throws Exception {
        String command = paste(report("scan", SLOW_TOPIC), "expired-records-retained", "--add-config");
        await("the metadata log to show the new setting", () -> command.contains(
            "segment.ms=" + report("scan", SLOW_TOPIC).at("/partitions/0/config/segment.ms/value").asText()));
        System.out.println("The printed segment.ms is accepted, and read back from the metadata log.");
    }

    private void deleteRecords() throws Exception {
        JsonNode before = report("scan", "future");
        paste(before, "future-timestamp", "kafka-delete-records");
        long blocker = finding(before, "future-timestamp").get("offset").asLong();
        Harness.require(offset("future", OffsetSpec.earliest()) > blocker, "the future record is still in the log");
        System.out.println("The printed deletion moves the log start past the future record.");
    }

    private JsonNode report(String command, String topic) throws Exception {
        return Harness.report(command, broker.logDir.resolve(topic + "-0"), "--json");
    }

    private long offset(String topic, OffsetSpec spec) throws Exception {
        return broker.offsets(List.of(topic), spec, IsolationLevel.READ_COMMITTED).get(topic);
    }

    private static JsonNode finding(JsonNode report, String code) {
        return report.get("findings").valueStream().filter(finding -> finding.get("code").asText().equals(code)).findFirst()
            .orElseThrow(() -> new AssertionError("no " + code + " in " + report.get("findings")));
    }

    /** Runs the first of a finding's commands that has this text, and returns it. */
    private String paste(JsonNode report, String code, String text) throws Exception {
        String command = finding(report, code).findValuesAsText("command").stream().filter(line -> line.contains(text)).findFirst()
            .orElseThrow(() -> new AssertionError(code + " has no command with " + text));
        Path output = Harness.SCRATCH.resolve("pasted.txt");
        ProcessBuilder shell = new ProcessBuilder("bash", "-ec", command).directory(Harness.SCRATCH.toFile());
        shell.environment().put("BOOTSTRAP", broker.address);
        shell.environment().merge("PATH", bin.toString(), (others, ours) -> ours + ":" + others);
        Process process = shell.redirectErrorStream(true).redirectOutput(output.toFile()).start();
        Harness.require(process.waitFor(3, TimeUnit.MINUTES) && process.exitValue() == 0, command + " failed:\n" + Files.readString(output));
        return command;
    }

    private static void await(String what, Callable<Boolean> condition) throws Exception {
        for (int tries = 0; !condition.call(); tries++) {
            Harness.require(tries < 300, "waited in vain for " + what);
            Thread.sleep(200);
        }
    }
}
