// Step: soak, from Kafka 4.4
import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Runs every command that reads logs beside a healthy broker that rolls, compacts and deletes segments many times a
 * second. No run may crash, report damage, or leave a file unread. SOAK_ROUNDS sets how often each command runs.
 */
final class SoakCheck {
    private static final Set<String> DAMAGE = Set.of("crc-mismatch", "torn-tail", "unreadable-bytes", "offsets-out-of-order",
        "offsets-missing", "index-mismatch", "time-index-mismatch", "snapshot-corrupt", "epoch-mismatch", "checkpoint-corrupt",
        "unreadable-file", "settings-unknown", "start-refused", "start-loses-records", "partition-missing",
        "transaction-in-doubt", "hanging-transaction");
    private static final List<String> SETTINGS = List.of("offsets.topic.replication.factor=1", "offsets.topic.num.partitions=2",
        "offsets.topic.segment.bytes=1048576", "transaction.state.log.replication.factor=1", "transaction.state.log.min.isr=1",
        "transaction.state.log.num.partitions=2", "transaction.state.log.segment.bytes=1048576", "log.roll.ms=300",
        "log.index.size.max.bytes=65536", "log.index.interval.bytes=512", "log.segment.delete.delay.ms=50",
        "log.cleaner.backoff.ms=20", "log.cleaner.min.cleanable.ratio=0.01", "log.cleaner.delete.retention.ms=500",
        "log.retention.check.interval.ms=100", "log.initial.task.delay.ms=0", "log.flush.offset.checkpoint.interval.ms=200",
        "log.flush.start.offset.checkpoint.interval.ms=200", "replica.high.watermark.checkpoint.interval.ms=200",
        "metadata.log.segment.ms=1000", "metadata.log.max.snapshot.interval.ms=1000", "metadata.max.retention.ms=2000");
    private static final Map<String, Map<String, String>> TOPICS = Map.of(
        "compacted", Map.of("cleanup.policy", "compact"),
        "expiring", Map.of("retention.ms", "1500"),
        "both", Map.of("cleanup.policy", "compact,delete", "retention.ms", "3000"),
        "preallocated", Map.of("retention.ms", "1500", "preallocate", "true", "segment.bytes", "1048576"));

    private static volatile boolean producing = true;

    public static void main(String[] arguments) throws Exception {
        Broker broker = new Broker();
        Files.write(Harness.SCRATCH.resolve("server.properties"), SETTINGS, StandardOpenOption.APPEND);
        broker.start();
        try (Admin admin = broker.admin()) {
            admin.createTopics(TOPICS.keySet().stream().map(name -> new NewTopic(name, 1, (short) 1).configs(TOPICS.get(name))).toList())
                .all().get();
        }
        List<CompletableFuture<Void>> producers = List.of("a", "b").stream()
            .map(id -> CompletableFuture.runAsync(() -> produce(broker, id), task -> new Thread(task).start())).toList();
        while (count(broker.log(), "Swapping in cleaned segment") < 5 && producers.stream().noneMatch(CompletableFuture::isDone)) {
            Thread.sleep(200);
        }

        long rounds = Harness.number("SOAK_ROUNDS", 20);
        Map<String, Integer> faults = new TreeMap<>();
        for (int round = 0; round < rounds; round++) {
            for (String command : commands(broker)) {
                for (String fault : run(command)) {
                    if (faults.merge(command + ": " + fault.split(":")[0], 1, Integer::sum) <= 2) System.out.println(command + "\n  " + fault);
                }
            }
            if (Files.exists(output())) Harness.remove(output());
        }
        producing = false;
        producers.forEach(CompletableFuture::join);
        String log = broker.log();
        long swaps = count(log, "Swapping in cleaned segment"), rolls = count(log, "Rolled new log segment");
        System.out.printf("%d commands, %d rounds, beside %d rolls and %d swaps%n", commands(broker).size(), rounds, rolls, swaps);
        Harness.require(swaps >= rounds && rolls >= rounds, "the broker was not busy");
        Harness.require(faults.isEmpty(), "false reports: " + faults);
        System.exit(0);
    }

    private static Path output() {
        return Harness.SCRATCH.resolve("out");
    }

    private static List<String> commands(Broker broker) {
        Path node = broker.home, compacted = broker.logDir.resolve("compacted-0");
        return List.of("scan " + node, "scan --depth edges " + node, "scan --depth records " + compacted, "check " + node,
            "check --startup " + node, "producers " + node, "groups " + node, "compaction " + node,
            "compaction --key 7 " + compacted, "config " + node, "plan --set retention.ms=1h " + node,
            "salvage " + broker.logDir + " " + output().resolve("copy"),
            "diff " + compacted + " " + output().resolve("copy/compacted-0"),
            "bundle " + node + " -o " + output().resolve("bundle"), "scan " + output().resolve("bundle"), "dump " + broker.logDir);
    }

    /** What is wrong with one run. */
    private static List<String> run(String command) throws Exception {
        List<String> words = new ArrayList<>(List.of(System.getenv("KLOGSCAN")));
        words.addAll(List.of((command + " --json").split(" ")));
        Files.createDirectories(output());
        Path printed = output().resolve("stdout"), errors = output().resolve("stderr");
        Process process = new ProcessBuilder(words).redirectOutput(printed.toFile()).redirectError(errors.toFile()).start();
        if (!process.waitFor(2, TimeUnit.MINUTES)) {
            process.destroyForcibly();
            return List.of("hang");
        }
        boolean isDump = command.startsWith("dump");
        // A segment that retention deletes during a dump is noted, and is no damage.
        String complaint = Files.readString(errors).replaceAll("klogscan: .* was deleted before it was read.\n", "");
        if (process.exitValue() > (isDump ? 0 : 1) || !complaint.isEmpty()) return List.of("exit " + process.exitValue() + ": " + complaint);
        List<String> faults = new ArrayList<>();
        if (isDump) return faults;
        JsonNode report = Harness.JSON.readTree(printed.toFile());
        for (JsonNode finding : report.get("findings")) {
            String code = finding.get("code").asText();
            if (DAMAGE.contains(code) && !finding.get("severity").asText().equals("info")) faults.add(code + ": " + finding);
        }
        for (JsonNode start : report.path("starts")) {
            boolean isOvertaken = start.get("summary").asText().contains("the running broker changed its files");
            if (!start.get("outcome").asText().equals("starts") && !isOvertaken) faults.add("start: " + start);
        }
        return faults;
    }

    /** Commits and aborts transactions over all topics and a group's offsets, until the soak ends. */
    private static void produce(Broker broker, String id) {
        Map<String, Object> settings = new HashMap<>(Map.of("bootstrap.servers", broker.address, "transactional.id", id, "linger.ms", 0));
        Random random = new Random(id.hashCode());
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            producer.initTransactions();
            while (producing) {
                producer.beginTransaction();
                long offset = 0;
                for (String topic : TOPICS.keySet()) {
                    for (int sent = 0; sent < 5; sent++) {
                        String value = random.nextInt(10) == 0 ? null : "x".repeat(random.nextInt(3000));
                        var ack = producer.send(new ProducerRecord<>(topic, Integer.toString(random.nextInt(50)), value));
                        if (sent == 4 && topic.equals("compacted")) offset = ack.get().offset();
                    }
                }
                @SuppressWarnings("removal")
                var group = new ConsumerGroupMetadata("readers-" + id);
                producer.sendOffsetsToTransaction(Map.of(new TopicPartition("compacted", 0), new OffsetAndMetadata(offset)), group);
                producer.flush();
                if (random.nextInt(4) == 0) producer.abortTransaction();
                else producer.commitTransaction();
                Thread.sleep(10);
            }
        } catch (Exception failure) {
            throw new IllegalStateException(failure);
        }
    }

    private static long count(String log, String phrase) {
        return log.lines().filter(line -> line.contains(phrase)).count();
    }
}
