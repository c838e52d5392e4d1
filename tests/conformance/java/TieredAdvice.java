import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.StringSerializer;

/** The cases of {@link AdviceCheck} on tiered topics, whose oldest records are only in remote storage. */
final class TieredAdvice {
    private static final long HOUR = Duration.ofHours(1).toMillis();
    private static final long DAY = Duration.ofDays(1).toMillis();
    private static final int OLD_RECORDS = 30;
    private static final List<String> UPLOADED = List.of("tiered-future", "tiered-frozen", "tiered-replay");
    private static final String DENIED = "tiered-denied";

    private final Broker broker;
    private final Path storage = Harness.SCRATCH.resolve("remote");
    private final long now = System.currentTimeMillis();

    /** Turns tiered storage on for the stopped broker. */
    TieredAdvice(Broker broker) throws Exception {
        this.broker = broker;
        Files.createFile(Files.createDirectory(storage).resolve(DENIED + ".denied"));
        Path classes = Path.of(FolderStorage.class.getProtectionDomain().getCodeSource().getLocation().toURI());
        broker.configure("remote.log.storage.system.enable=true", "remote.log.storage.manager.class.name=FolderStorage",
            "remote.log.storage.manager.class.path=" + classes + "/", "rsm.config.folder=" + storage,
            "remote.log.manager.task.interval.ms=500", "remote.log.metadata.manager.listener.name=PLAINTEXT",
            "rlmm.config.remote.log.metadata.topic.num.partitions=3", "rlmm.config.remote.log.metadata.topic.replication.factor=1",
            "rlmm.config.remote.log.metadata.topic.min.isr=1");
    }

    /** Gives each topic three segments that are 100 days old, and then segments from the last hours. */
    void fill() throws Exception {
        Map<String, String> settings = Map.of("remote.storage.enable", "true", "retention.ms", "" + 365 * DAY,
            "local.retention.ms", "" + DAY, "segment.ms", "" + (HOUR - 1), "message.timestamp.after.max.ms", "" + 1000 * DAY);
        Map<String, Object> client = Map.of("bootstrap.servers", broker.address);
        List<String> topics = List.of(UPLOADED.get(0), UPLOADED.get(1), UPLOADED.get(2), DENIED);
        try (Admin admin = broker.admin(); var producer = new KafkaProducer<>(client, new StringSerializer(), new StringSerializer())) {
            admin.createTopics(topics.stream().map(name -> new NewTopic(name, 1, (short) 1).configs(settings)).toList()).all().get();
            for (String topic : topics) {
                for (int record = 0; record < OLD_RECORDS + 35; record++) {
                    long start = record < OLD_RECORDS ? now - 100 * DAY : now - 10 * HOUR;
                    boolean isFuture = topic.equals("tiered-future") && record == OLD_RECORDS + 15;
                    long timestamp = start + record * HOUR / 10 + (isFuture ? 400 * DAY : 0);
                    producer.send(new ProducerRecord<>(topic, 0, timestamp, "key", "x".repeat(4000))).get();
                }
            }
        }
    }

    void run() throws Exception {
        for (String topic : UPLOADED) {
            Harness.await("the old segments of " + topic + " to leave the disk", () -> offset(topic, OffsetSpec.earliestLocal()) == OLD_RECORDS);
            // A segment that starts with a future timestamp does not roll by time.
            long lastClosed = OLD_RECORDS + (topic.equals("tiered-future") ? 14 : 29);
            Harness.await("the uploads of " + topic, () -> scan(topic).at("/partitions/0/remote/last_offset").asLong() >= lastClosed);
            requireSameOffsets(topic);
        }
        stalledUploads();
        deleteRecords();
        changeRetention();
    }

    private void requireSameOffsets(String topic) throws Exception {
        JsonNode partition = scan(topic).at("/partitions/0");
        Harness.requireEqual(offset(topic, OffsetSpec.earliest()), partition.get("log_start_offset").asLong(-1), "the log start of " + topic);
        Harness.requireEqual(offset(topic, OffsetSpec.earliestLocal()), partition.get("local_log_start_offset").asLong(-1), "the local start of " + topic);
    }

    private void stalledUploads() throws Exception {
        Harness.await("upload-stalled", () -> scan(DENIED).get("findings").findValuesAsText("code").contains("upload-stalled"));
        Harness.requireEqual(0, scan(DENIED).at("/partitions/0/outcome/due_segments").asInt(), "due segments without uploads");
        requireSameOffsets(DENIED);
        System.out.println("Failing uploads keep the expired local segments, as reported.");
    }

    private void deleteRecords() throws Exception {
        long before = broker.records("tiered-future");
        Advice advice = Advice.ofKind("delete_records", scan("tiered-future"));
        advice.run(broker.address);
        advice.awaitLoss(() -> before - broker.records("tiered-future"), AdviceCheck.SETTLE_MS);
    }

    /** Without uploads, the plain retention deletes local segments, and with them the whole remote tier. */
    private void changeRetention() throws Exception {
        ConfigResource frozen = new ConfigResource(ConfigResource.Type.TOPIC, "tiered-frozen");
        try (Admin admin = broker.admin()) {
            admin.incrementalAlterConfigs(Map.of(frozen, List.of(set("remote.log.copy.disable", "true"), set("local.retention.ms", "-2")))).all().get();
        }
        for (String topic : List.of("tiered-frozen", "tiered-replay")) {
            long before = broker.records(topic);
            JsonNode plan = broker.report("plan", "--topic", topic, "--free", "40KiB");
            Advice advice = Advice.ofKind("alter_topic", plan, topic, "retention.");
            advice.run(broker.address);
            advice.awaitLoss(() -> before - broker.records(topic), AdviceCheck.SETTLE_MS);
        }
    }

    private static AlterConfigOp set(String key, String value) {
        return new AlterConfigOp(new ConfigEntry(key, value), AlterConfigOp.OpType.SET);
    }

    private JsonNode scan(String topic) throws Exception {
        return broker.report("scan", "--topic", topic);
    }

    private long offset(String topic, OffsetSpec spec) throws Exception {
        return broker.offsets(List.of(topic), spec, IsolationLevel.READ_UNCOMMITTED).get(topic);
    }
}
