import com.fasterxml.jackson.databind.JsonNode;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.record.internal.FileRecords;

// Step: incidents, from Kafka 4.4
/**
 * Puts a real cluster through a seeded incident, and copies its disks. klogscan must see the leaders and ISRs that Kafka
 * reports. The brokers then start in the advised order, and the elections, the truncations and the readable offsets
 * must be the predicted ones. INCIDENTS sets the number of seeds, and FIRST_SEED the first.
 */
final class IncidentCheck {
    private final Cluster cluster;
    private final Incident incident;
    private final Path copy;
    private int offline;
    private int truncations;

    private IncidentCheck(Cluster cluster, long seed) throws Exception {
        this.cluster = cluster;
        incident = new Incident(cluster, seed);
        copy = cluster.nodes.resolveSibling("copy");
    }

    public static void main(String[] arguments) throws Exception {
        long first = Harness.number("FIRST_SEED", 0), count = Harness.number("INCIDENTS", 4);
        int failures = 0;
        for (long seed = first; seed < first + count; seed++) {
            Path home = Harness.SCRATCH.resolve("seed-" + seed);
            try (Cluster cluster = new Cluster(home, List.of(0), false)) {
                IncidentCheck check = new IncidentCheck(cluster, seed);
                try {
                    check.run();
                    System.out.printf("Seed %d agrees on %d offline partitions and %d truncations, after: %s%n",
                        seed, check.offline, check.truncations, check.incident.story);
                } catch (Exception | AssertionError failure) {
                    System.out.printf("Seed %d FAILS after %s: %s%n", seed, check.incident.story, failure);
                    failures++;
                    continue;
                }
            }
            Harness.remove(home);
        }
        // Kafka leaves threads behind.
        Runtime.getRuntime().halt(Math.min(failures, 1));
    }

    private void run() throws Exception {
        incident.run();
        Map<String, TopicPartitionInfo> during = incident.settle();
        Cluster.copy(cluster.nodes, copy);
        JsonNode report = Harness.report("check", copy, "--json", "--fail-on", "never");
        Map<String, JsonNode> predicted = new TreeMap<>();
        report.at("/clusters/0/partitions").forEach(it -> predicted.put(it.get("topic").asText(), it));
        for (String topic : incident.topics) compareOutage(topic, during.get(topic), predicted.get(topic), report);

        for (JsonNode id : report.at("/clusters/0/start_order")) {
            cluster.start(List.of(id.asInt()));
            incident.settle();
        }
        Harness.requireEqual(Cluster.BROKERS, cluster.liveBrokers(), "the brokers after the advised starts");
        Map<String, TopicPartitionInfo> after = incident.settle();
        for (String topic : incident.topics) {
            int leader = Incident.leader(after.get(topic));
            // A reassignment that completes can remove the elected leader again.
            boolean isMoving = !predicted.get(topic).get("removing").isEmpty();
            int elected = predicted.get(topic).get("leader_after_start").asInt(-1);
            if (!isMoving) Harness.requireEqual(leader, elected, "the new leader of " + topic);
            for (int id : Incident.ids(after.get(topic).replicas())) compareTruncation(topic, id, report);
            if (leader >= 0) compareReads(topic, elected, report);
        }
    }

    private void compareOutage(String topic, TopicPartitionInfo real, JsonNode predicted, JsonNode report) {
        Harness.requireEqual(Incident.leader(real), predicted.get("leader").asInt(-1), "the leader of " + topic);
        Harness.requireEqual(Incident.ids(real.isr()), ids(predicted.get("isr")), "the ISR of " + topic);
        Harness.requireEqual(Incident.ids(real.elr()), ids(predicted.get("elr")), "the ELR of " + topic);
        List<JsonNode> found = findings(report, "partition-offline", topic);
        Harness.requireEqual(Incident.leader(real) < 0 ? 1 : 0, found.size(), "partition-offline findings for " + topic);
        offline += found.size();
    }

    /** A truncated record is one that the replica had in the copy, and no longer has under the same offset. */
    private void compareTruncation(String topic, int id, JsonNode report) throws Exception {
        TreeMap<Long, String> lost = records(copy.resolve("node-" + id), topic);
        if (topic.equals(Incident.TIERED)) {
            Map<Long, String> readable = cluster.consume(topic);
            lost.entrySet().removeIf(it -> it.getValue().equals(readable.get(it.getKey())));
        } else {
            lost.entrySet().removeAll(records(cluster.volume(id, 0).getParent(), topic).entrySet());
        }
        List<Long> predicted = new ArrayList<>();
        for (JsonNode finding : findings(report, "truncates-on-rejoin", topic)) {
            if (finding.get("broker").asInt() == id) predicted.addAll(List.of(finding.get("offset").asLong(), finding.get("records").asLong()));
        }
        List<Long> real = lost.isEmpty() ? List.of() : List.of(lost.firstKey(), (long) lost.size());
        Harness.requireEqual(real, predicted, "the offset and count of the truncation of " + topic + " on " + id);
        if (lost.isEmpty()) return;
        truncations++;
        for (JsonNode start : report.get("starts")) {
            if (start.get("broker").asInt() == id) Harness.requireEqual("loses_records", start.get("outcome").asText(), "the start of " + id);
        }
    }

    /** A consumer must get the offsets of the elected replica, over both tiers. A replica that is gone has none. */
    private void compareReads(String topic, int elected, JsonNode report) throws Exception {
        List<Long> predicted = List.of();
        for (JsonNode it : report.get("partitions")) {
            String path = it.get("path").asText();
            long start = it.get("log_start_offset").asLong(-1), end = it.get("log_end_offset").asLong();
            if (path.contains("/node-" + elected + "/") && path.endsWith("/" + topic + "-0") && end > start) predicted = List.of(start, end - start);
        }
        TreeMap<Long, String> read = cluster.consume(topic);
        Harness.requireEqual(read.isEmpty() ? List.of() : List.of(read.firstKey(), (long) read.size()), predicted,
            "the first offset and the count of the readable records of " + topic);
    }

    /** The values in a node's replica by offset, as Kafka's own classes read them. */
    private static TreeMap<Long, String> records(Path node, String topic) throws Exception {
        TreeMap<Long, String> values = new TreeMap<>();
        for (String volume : List.of("data-0", "data-1")) {
            Path dir = node.resolve(volume).resolve(topic + "-0");
            for (Path file : logs(dir)) {
                FileRecords log = FileRecords.open(file.toFile(), false);
                log.records().forEach(it -> values.put(it.offset(), StandardCharsets.UTF_8.decode(it.value()).toString()));
                log.channel().close();
            }
        }
        return values;
    }

    private static List<Path> logs(Path dir) throws Exception {
        if (!Files.exists(dir)) return List.of();
        try (var files = Files.list(dir)) {
            return files.filter(file -> file.toString().endsWith(".log")).toList();
        }
    }

    private static List<JsonNode> findings(JsonNode report, String code, String topic) {
        List<JsonNode> found = new ArrayList<>();
        for (JsonNode it : report.get("findings")) {
            if (it.get("code").asText().equals(code) && it.get("partition").asText().equals(topic + "-0")) found.add(it);
        }
        return found;
    }

    private static Set<Integer> ids(JsonNode array) {
        Set<Integer> ids = new TreeSet<>();
        array.forEach(id -> ids.add(id.asInt()));
        return ids;
    }
}
