// Step: broker, from Kafka 2.8
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

/**
 * A real broker starts on a log directory that klogscan wrote, first as a clean shutdown leaves it and then as a
 * crash does. It must change no segment, and a consumer must get every record.
 *
 * <p>topics.json has a scenario for each topic, and how many records each isolation level must yield. Every stream
 * has keys that count up and values of one length, so that each record can be told from its place.
 */
final class BrokerCheck {
    /** The topic that is dumped and written back, and the copy. */
    private static final String ORIGINAL = "transactions";
    private static final String COPY = "written-back";
    private static final Pattern TROUBLE = Pattern.compile(
        "(?i)corrupt|truncat(ed|ing) .*bytes|invalid (messages|offset)|rebuilding index|stray|Deleting segment| ERROR ");
    /** The tool says "-1 is followed by" of every healthy segment that does not start at 0. */
    private static final Pattern DUMP_LOG_TROUBLE = Pattern.compile(
        "(?i)isvalid: false|mismatch|out of order|not indexed|invalid bytes|^ +\\d+ is followed by|exception|ignoring");
    private static final Pattern RECOVERY = Pattern.compile("Recovering unflushed segment");

    private final Broker broker = new Broker();
    private final Map<String, JsonNode> topics = new TreeMap<>();

    private BrokerCheck(Path dir) throws Exception {
        Harness.JSON.readTree(dir.resolve("topics.json").toFile()).properties()
            .forEach(topic -> topics.put(topic.getKey(), topic.getValue()));
        topics.put(COPY, topics.get(ORIGINAL));
    }

    public static void main(String[] arguments) throws Exception {
        BrokerCheck check = new BrokerCheck(Harness.CONFORMANCE.resolve("broker"));
        check.broker.createTopics(check.topics.keySet(), Map.of());
        Map<Path, byte[]> clean = check.write(false);
        check.dumpLog(clean);
        check.serve(clean, 0);
        Map<Path, byte[]> crashed = check.write(true);
        // Recovering the active segments and then shutting down must give the clean files. Only the last snapshot
        // is the broker's own, since its real clock decides which producers have expired.
        clean.keySet().retainAll(crashed.keySet());
        check.serve(clean, check.topics.size());
    }

    /** Replaces the whole log directory, and returns the content of its segments' files. */
    private Map<Path, byte[]> write(boolean running) throws Exception {
        Map<String, ObjectNode> scenarios = new TreeMap<>();
        topics.forEach((name, topic) -> scenarios.put(name, topic.get("scenario").<ObjectNode>deepCopy().put("end", "2026-06-01")));
        broker.write(scenarios, running);
        writeBack(running);

        Map<Path, byte[]> contents = new TreeMap<>();
        for (Path file : Harness.files(broker.logDir)) {
            if (file.toString().matches(".*\\.(log|index|timeindex|txnindex|snapshot)")) contents.put(file, Files.readAllBytes(file));
        }
        return contents;
    }

    /** Replaces the copy's directory with one that is made from a dump of the original. */
    private void writeBack(boolean running) throws Exception {
        Path dump = Files.write(Harness.SCRATCH.resolve("dump.jsonl"),
            Harness.output("dump", "--json", "--control", broker.logDir.resolve(ORIGINAL + "-0")));
        Path out = Harness.SCRATCH.resolve("copy");
        Harness.output("write", Harness.SCRATCH.resolve(COPY + ".json"), out, "--records", dump, running ? "--running" : "--log-dir");
        Harness.remove(broker.logDir.resolve(COPY + "-0"));
        Files.move(out.resolve(COPY + "-0"), broker.logDir.resolve(COPY + "-0"));
        Harness.remove(out);
    }

    private void dumpLog(Map<Path, byte[]> contents) throws Exception {
        // The tool cannot read an index without entries, whoever wrote it.
        List<String> files = contents.keySet().stream().filter(file -> contents.get(file).length > 0).map(Path::toString).toList();
        Path output = Harness.SCRATCH.resolve("dump-log.txt");
        Process tool = Harness.kafka(output, "warn", Harness.tool("DumpLogSegments"),
            List.of("--deep-iteration", "--files", String.join(",", files)));
        int status = tool.waitFor();
        List<String> lines = Files.readAllLines(output);
        Harness.requireEqual(List.of(), lines.stream().filter(DUMP_LOG_TROUBLE.asPredicate()).limit(5).toList(), "kafka-dump-log's complaints");
        Harness.requireEqual(0, status, "kafka-dump-log's status");
        Harness.requireEqual((long) files.size(), lines.stream().filter(line -> line.startsWith("Dumping ")).count(), "files dumped");
        System.out.println("kafka-dump-log accepts " + files.size() + " files.");
    }

    private void serve(Map<Path, byte[]> expected, long recoveries) throws Exception {
        broker.start();
        long records;
        long committed;
        try {
            records = consume("read_uncommitted");
            committed = consume("read_committed");
        } catch (RuntimeException failure) {
            List<String> log = broker.log().lines().toList();
            log.subList(Math.max(0, log.size() - 40), log.size()).forEach(System.out::println);
            throw failure;
        }
        broker.stop();

        List<String> log = broker.log().lines().filter(line -> !line.contains("__cluster_metadata") && !line.startsWith("\t")).toList();
        Harness.requireEqual("", log.stream().filter(TROUBLE.asPredicate()).collect(Collectors.joining("\n")), "the broker's complaints");
        Harness.requireEqual(recoveries, log.stream().filter(RECOVERY.asPredicate()).count(), "segments recovered");
        for (Map.Entry<Path, byte[]> file : expected.entrySet()) {
            if (isSnapshotOfFirstSegment(file.getKey())) continue;
            Harness.require(Arrays.equals(file.getValue(), Files.readAllBytes(file.getKey())), "the broker changed " + file.getKey());
        }
        System.out.printf("The broker recovers %d active segments and leaves %d files as expected. A consumer reads %d records, %d of them committed.%n",
            recoveries, expected.size(), records, committed);
    }

    /** A starting broker removes a snapshot that is not past the log's start, its own too. */
    private static boolean isSnapshotOfFirstSegment(Path file) throws Exception {
        Path firstIndex = Harness.files(file.getParent()).get(0);
        return file.toString().equals(firstIndex.toString().replaceFirst("\\.index$", ".snapshot"));
    }

    private long consume(String isolation) {
        Map<String, List<ConsumerRecord<String, String>>> received = new HashMap<>();
        Map<String, Object> settings = Map.of("bootstrap.servers", broker.address, "isolation.level", isolation, "auto.offset.reset", "none");
        try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            List<TopicPartition> all = topics.keySet().stream().map(name -> new TopicPartition(name, 0)).toList();
            consumer.assign(all);
            consumer.beginningOffsets(all).forEach(consumer::seek);
            Map<TopicPartition, Long> ends = consumer.endOffsets(all);
            long deadline = System.nanoTime() + Duration.ofMinutes(2).toNanos();
            while (all.stream().anyMatch(partition -> consumer.position(partition) < ends.get(partition))) {
                Harness.require(System.nanoTime() < deadline, "the consumer is stuck");
                consumer.poll(Duration.ofMillis(200))
                    .forEach(record -> received.computeIfAbsent(record.topic(), topic -> new ArrayList<>()).add(record));
            }
        }
        topics.forEach((name, topic) -> {
            List<ConsumerRecord<String, String>> records = received.getOrDefault(name, List.of());
            Harness.requireEqual(topic.path(isolation).asInt(topic.get("read_uncommitted").asInt()), records.size(), name + ", " + isolation);
            if (isolation.equals("read_uncommitted")) verify(name, topic, records);
        });
        return received.values().stream().mapToLong(List::size).sum();
    }

    private static void verify(String name, JsonNode topic, List<ConsumerRecord<String, String>> records) {
        JsonNode stream = topic.at("/scenario/traffic/0");
        long number = topic.path("first_key").asLong();
        for (ConsumerRecord<String, String> record : records) {
            String subject = name + " at offset " + record.offset();
            Harness.requireEqual(number, Long.parseLong(record.key()), "key of " + subject);
            boolean tombstone = ++number % stream.path("tombstone_every").asLong(Long.MAX_VALUE) == 0;
            Harness.requireEqual(tombstone ? -1 : stream.get("value_bytes").asInt(), record.serializedValueSize(), "value of " + subject);
            Harness.requireEqual(stream.path("headers").size(), record.headers().toArray().length, "headers of " + subject);
            Harness.requireEqual(topic.path("timestamp_type").asText("CreateTime"), record.timestampType().name, "timestamp of " + subject);
        }
    }
}
