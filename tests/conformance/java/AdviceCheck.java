// Step: advice, from Kafka 3.9
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;

/**
 * The commands that klogscan prints are pasted into a shell. Each must do what its fix says, and must delete exactly
 * the records that it promised. This class has the topics on local disk, and {@link TieredAdvice} the tiered ones.
 */
final class AdviceCheck {
    /** Three retention checks. */
    static final long SETTLE_MS = 1500;
    private static final String HANGING = """
        {"duration": "100m", "end": "now",
         "traffic": [{"every": "1m", "value_bytes": 20, "transactions": {"batches": 60, "leave_open": true}}]}""";
    /** Its name starts with a hyphen, which a tool could take for a flag. */
    private static final String SLOW_TOPIC = "-slow.topic";
    private static final String SLOW = """
        {"duration": "4d", "end": "now", "traffic": [{"every": "1h", "value_bytes": 20}]}""";
    private static final String FUTURE = """
        {"duration": "10h", "end": "now", "config": {"segment.ms": "1h", "message.timestamp.after.max.ms": "1000d"},
         "traffic": [{"every": "10m", "value_bytes": 20},
                     {"from": "90m", "every": "9d", "value_bytes": 20, "timestamp_shift": "400d"}]}""";
    private static final String HEALTHY = """
        {"duration": "10h", "end": "now", "config": {"segment.ms": "1h"}, "traffic": [{"every": "10m", "value_bytes": 20}]}""";
    private static final long HEALTHY_RECORDS = 60;
    private static final List<String> REPAIRED = List.of("no-id", "bad-epochs", "bad-index", "littered", "strayed");

    private final Broker broker = new Broker();
    /** On another filesystem than the scratch directory, so that a move to it frees space. */
    private final Path secondVolume = Files.createTempDirectory(Path.of(System.getenv("KLOGSCAN")).getParent(), "volume");

    private AdviceCheck() throws Exception {}

    public static void main(String[] arguments) throws Exception {
        AdviceCheck check = new AdviceCheck();
        try {
            check.run();
        } finally {
            check.broker.stop();
            Harness.remove(check.secondVolume);
        }
    }

    private void run() throws Exception {
        Map<String, ObjectNode> topics = new HashMap<>(Map.of(
            "hanging", Harness.object(HANGING), SLOW_TOPIC, Harness.object(SLOW), "future", Harness.object(FUTURE)));
        for (String name : REPAIRED) topics.put(name, Harness.object(HEALTHY));
        broker.createTopics(topics.keySet(), Map.of("retention.ms", "43200000", "segment.ms", "604800000"));
        broker.write(topics, false);
        broker.configure("log.retention.check.interval.ms=500", "log.initial.task.delay.ms=500",
            "offsets.topic.replication.factor=1", "offsets.topic.num.partitions=1", "log.segment.delete.delay.ms=500");
        TieredAdvice tiered = new TieredAdvice(broker);

        Map<String, Advice> repairs = repairStoppedBroker();
        broker.start();
        tiered.fill();
        Thread.sleep(SETTLE_MS);
        for (Map.Entry<String, Advice> repair : repairs.entrySet()) {
            repair.getValue().requireLoss(HEALTHY_RECORDS - broker.records(repair.getKey()));
        }
        abort();
        shortenSegments();
        deleteRecordsAndResetGroup();
        removeClusterDefault();
        tiered.run();
        // With a second volume, a move would be offered in place of every cut above.
        broker.stop();
        broker.addLogDir(secondVolume.resolve("data"));
        broker.start();
        moveReplicas();
        moveDirectories();
    }

    /** Breaks one topic in each way, runs the printed repair, and returns the repairs by topic. */
    private Map<String, Advice> repairStoppedBroker() throws Exception {
        Map<String, Advice> repairs = new HashMap<>();
        Files.delete(dir("no-id").resolve("partition.metadata"));
        repairs.put("no-id", paste(Advice.ofKind("write_topic_id", broker.report("check"))));
        Files.writeString(dir("bad-epochs").resolve("leader-epoch-checkpoint"), "0\n2\n0 0\n");
        repairs.put("bad-epochs", paste(Advice.ofKind("set_aside", broker.report("check"))));
        // A broker reads the zeros as 1970, and deletes the segment at its first check.
        Files.write(dir("bad-index").resolve("00000000000000000000.timeindex"), new byte[1200]);
        repairs.put("bad-index", paste(Advice.ofKind("remove_index", report("scan", "bad-index"))));

        Path leftover = Files.write(dir("littered").resolve("00000000000000000000.log.deleted"), new byte[8192]);
        Path stray = Files.createDirectory(broker.logDir.resolve("strayed-0." + "0".repeat(32) + "-stray"));
        for (Path file : Harness.files(dir("strayed"))) Files.copy(file, stray.resolve(file.getFileName()));
        repairs.put("littered", paste(Advice.ofKind("remove_leftovers", free("1GiB"))));
        repairs.put("strayed", paste(Advice.ofKind("remove_directories", free("1GiB"), "-stray")));
        Harness.require(Files.notExists(leftover) && Files.notExists(stray), "the leftovers are still there");
        return repairs;
    }

    private void abort() throws Exception {
        JsonNode before = report("producers", "hanging");
        long stuckAt = stableOffset("hanging");
        Harness.requireEqual(stuckAt, before.at("/partitions/0/last_stable_offset").asLong(), "the last stable offset");
        paste(Advice.ofKind("inspect", before, " find-hanging ")).requireLoss(0);
        Advice abort = paste(Advice.ofKind("abort_transaction", before));
        long end = before.at("/partitions/0/log_end_offset").asLong();
        Harness.await("the abort to release the log", () -> stableOffset("hanging") == end + 1);
        // Every record from the last stable offset on belongs to the aborted transaction.
        abort.requireLoss(end - stuckAt);
    }

    private void shortenSegments() throws Exception {
        long before = broker.records(SLOW_TOPIC);
        Advice advice = paste(Advice.ofKind("alter_topic", report("scan", SLOW_TOPIC), "segment.ms="));
        Harness.await("the metadata log to show the new setting", () -> advice.command().endsWith(
            "segment.ms=" + report("scan", SLOW_TOPIC).at("/partitions/0/config/segment.ms/value").asText()));
        advice.awaitLoss(() -> before - broker.records(SLOW_TOPIC), SETTLE_MS);
    }

    private void deleteRecordsAndResetGroup() throws Exception {
        TopicPartition partition = new TopicPartition("future", 0);
        long before = broker.records("future");
        try (Admin admin = broker.admin()) {
            admin.alterConsumerGroupOffsets("late", Map.of(partition, new OffsetAndMetadata(1))).all().get();
            paste(Advice.ofKind("delete_records", report("scan", "future"))).awaitLoss(() -> before - broker.records("future"), SETTLE_MS);

            long kept = broker.records("future");
            paste(Advice.ofKind("reset_to_earliest", broker.report("groups"))).requireLoss(kept - broker.records("future"));
            long committed = admin.listConsumerGroupOffsets("late").partitionsToOffsetAndMetadata().get().get(partition).offset();
            Harness.requireEqual(before - kept, committed, "the commit after the reset");
        }
    }

    /** A dynamic default beats the file, and the fix removes it. */
    private void removeClusterDefault() throws Exception {
        ConfigResource cluster = new ConfigResource(ConfigResource.Type.BROKER, "");
        Path file = Files.writeString(Harness.SCRATCH.resolve("wanted.properties"), "log.roll.ms=7200000\n");
        try (Admin admin = broker.admin()) {
            AlterConfigOp set = new AlterConfigOp(new ConfigEntry("log.roll.ms", "86400000"), AlterConfigOp.OpType.SET);
            admin.incrementalAlterConfigs(Map.of(cluster, List.of(set))).all().get();
            long before = broker.records("littered");
            Advice advice = paste(Advice.ofKind("alter_brokers", broker.report("scan", "--config", file)));
            Harness.await("the default to be removed", () -> admin.describeConfigs(List.of(cluster)).all().get().get(cluster).get("log.roll.ms") == null);
            advice.awaitLoss(() -> before - broker.records("littered"), SETTLE_MS);
        }
    }

    private void moveReplicas() throws Exception {
        Advice advice = Advice.ofKind("move_replicas", free("1KiB"));
        String topic = advice.fix().at("/action/replicas/0/0").asText();
        Path moved = Path.of(advice.fix().at("/action/log_dir").asText()).resolve(topic + "-" + advice.fix().at("/action/replicas/0/1"));
        long before = broker.records(topic);
        paste(advice);
        Harness.await("the replica to move", () -> Files.isDirectory(moved));
        advice.requireLoss(before - broker.records(topic));
    }

    private void moveDirectories() throws Exception {
        Map<String, Long> before = new HashMap<>();
        try (Admin admin = broker.admin()) {
            for (String topic : admin.listTopics().names().get()) before.put(topic, broker.records(topic));
        }
        broker.stop();
        Advice advice = paste(Advice.ofKind("move_directories", free("1GiB")));
        Path moved = Path.of(advice.fix().at("/action/paths/0").asText());
        Harness.require(Files.notExists(moved), moved + " is still there");
        broker.start();
        long lost = 0;
        for (Map.Entry<String, Long> topic : before.entrySet()) lost += topic.getValue() - broker.records(topic.getKey());
        advice.requireLoss(lost);
    }

    private Advice paste(Advice advice) throws Exception {
        advice.run(broker.address);
        return advice;
    }

    private Path dir(String topic) {
        return broker.logDir.resolve(topic + "-0");
    }

    private JsonNode report(String command, String topic) throws Exception {
        return broker.report(command, "--topic=" + topic);
    }

    private JsonNode free(String amount) throws Exception {
        return broker.report("plan", "--free", amount);
    }

    private long stableOffset(String topic) throws Exception {
        return broker.offsets(List.of(topic), OffsetSpec.latest(), IsolationLevel.READ_COMMITTED).get(topic);
    }
}
