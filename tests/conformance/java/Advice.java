import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;

/**
 * One fix from a report, whose command can be pasted into a shell.
 *
 * <p>A test of the crate searches this folder for calls of {@code ofKind} with a literal kind, and fails if a kind of
 * action has none.
 */
record Advice(JsonNode fix) {
    private static final Map<String, String> TOOLS = Map.of(
        "kafka-configs.sh", "ConfigCommand",
        "kafka-consumer-groups.sh", "ConsumerGroupCommand",
        "kafka-delete-records.sh", "DeleteRecordsCommand",
        "kafka-leader-election.sh", "LeaderElectionCommand",
        "kafka-reassign-partitions.sh", "ReassignPartitionsCommand",
        "kafka-topics.sh", "TopicCommand",
        "kafka-transactions.sh", "TransactionsCommand");

    /** The first fix anywhere in a report whose action has this kind, and whose command has all of these texts. */
    static Advice ofKind(String kind, JsonNode report, String... texts) {
        List<JsonNode> fixes = new ArrayList<>();
        collectFixes(report, fixes);
        return fixes.stream()
            .filter(fix -> fix.at("/action/kind").asText().equals(kind))
            .filter(fix -> List.of(texts).stream().allMatch(fix.path("command").asText()::contains))
            .findFirst().map(Advice::new)
            .orElseThrow(() -> new AssertionError("no " + kind + " with " + List.of(texts) + " among " + fixes));
    }

    private static void collectFixes(JsonNode node, List<JsonNode> fixes) {
        if (node.path("action").has("kind")) fixes.add(node);
        else node.forEach(child -> collectFixes(child, fixes));
    }

    String command() {
        return fix.get("command").asText();
    }

    /** Pastes the command into a shell, in which it must succeed, and returns what it printed. */
    String run(String bootstrap) throws Exception {
        Path output = Files.createTempFile(Harness.SCRATCH, "pasted", ".txt");
        ProcessBuilder shell = new ProcessBuilder("bash", "-ec", command()).directory(Harness.SCRATCH.toFile());
        shell.environment().put("BOOTSTRAP", bootstrap);
        shell.environment().merge("PATH", tools().toString(), (others, ours) -> ours + ":" + others);
        Process process = shell.redirectErrorStream(true).redirectOutput(output.toFile()).start();
        boolean succeeded = process.waitFor(3, TimeUnit.MINUTES) && process.exitValue() == 0;
        process.destroyForcibly();
        Harness.require(succeeded, command() + " failed:\n" + Files.readString(output));
        return Files.readString(output);
    }

    /** The fix must have promised exactly the loss that Kafka showed, and must be marked if there was any. */
    void requireLoss(long lostRecords) {
        Harness.requireEqual(Long.toString(lostRecords), fix.get("lost_records").asText(), "lost_records of " + command());
        Harness.requireEqual(lostRecords > 0, fix.get("risk").asText().equals("loses_data"), "loses_data for " + command());
        System.out.println(fix.at("/action/kind").asText() + ": " + lostRecords + " records lost, as promised.");
    }

    /** The same for a loss that takes the broker some time, and that must not grow afterwards. */
    void awaitLoss(Callable<Long> lostRecords, long settleMs) throws Exception {
        long promised = fix.get("lost_records").asLong();
        for (int tries = 0; tries < 300 && lostRecords.call() < promised; tries++) Thread.sleep(200);
        Thread.sleep(settleMs);
        requireLoss(lostRecords.call());
    }

    /** A folder with Kafka's tools and klogscan under the names that the commands use. */
    private static synchronized Path tools() throws Exception {
        Path bin = Harness.SCRATCH.resolve("bin");
        if (Files.exists(bin)) return bin;
        Files.createSymbolicLink(Files.createDirectory(bin).resolve("klogscan"), Path.of(System.getenv("KLOGSCAN")));
        for (Map.Entry<String, String> tool : TOOLS.entrySet()) {
            String script = "#!/bin/sh\nexec java -Xmx256m -XX:+UseSerialGC -XX:TieredStopAtLevel=1"
                + " -Dorg.slf4j.simpleLogger.defaultLogLevel=error -cp \"$KAFKA_CLASSPATH\" " + Harness.tool(tool.getValue()) + " \"$@\"\n";
            Files.setPosixFilePermissions(Files.writeString(bin.resolve(tool.getKey()), script), PosixFilePermissions.fromString("rwx------"));
        }
        return bin;
    }
}
