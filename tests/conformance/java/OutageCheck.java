import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;

// Step: outages, from Kafka 4.4
/** Pastes the commands that klogscan prints for an outage of a real cluster, which must do what was promised. */
final class OutageCheck {
    private static final String TOPIC = "orders";

    public static void main(String[] arguments) throws Exception {
        int status = 1;
        try {
            uncleanElection();
            lostControllers("one static voter", List.of(0), false);
            lostControllers("three static voters", List.of(10, 11, 12), false);
            lostControllers("a dynamic quorum", List.of(10, 11, 12), true);
            status = 0;
        } catch (Exception | AssertionError failure) {
            failure.printStackTrace();
        }
        // Kafka leaves threads behind.
        Runtime.getRuntime().halt(status);
    }

    private static void createTopic(Cluster cluster, String name, List<Integer> replicas) throws Exception {
        try (Admin admin = cluster.admin()) {
            admin.createTopics(List.of(new NewTopic(name, Map.of(0, replicas)))).all().get();
        }
    }

    private static JsonNode check(Cluster cluster) throws Exception {
        return Harness.report("check", cluster.nodes, "--json", "--fail-on", "never");
    }

    /** Broker 1 has 70 records that broker 2 lacks, and is then given up. */
    private static void uncleanElection() throws Exception {
        try (Cluster cluster = new Cluster(Harness.SCRATCH.resolve("election"), List.of(0), false)) {
            cluster.create();
            createTopic(cluster, TOPIC, List.of(1, 2));
            cluster.write(Map.of(TOPIC, 100), "all");
            cluster.stop(2);
            cluster.write(Map.of(TOPIC, 70), "all");
            TreeMap<Long, String> written = cluster.consume(TOPIC);
            cluster.stop(1);
            cluster.start(List.of(2));
            Advice election = Advice.ofKind("elect_unclean", check(cluster));
            election.run(cluster.bootstrap());
            election.requireLoss(written.size() - cluster.consume(TOPIC).size());

            String saved = Advice.ofKind("inspect", check(cluster), "salvage").run(cluster.bootstrap());
            written.forEach((offset, value) -> Harness.requireEqual(offset >= 100, saved.contains(value), "saved offset " + offset));
            System.out.println("The printed commands save exactly the records that broker 1 would truncate.");
        }
    }

    /** The controllers are formatted again and started, and broker 3 joins them before anybody notices. */
    private static void lostControllers(String quorum, List<Integer> controllers, boolean dynamic) throws Exception {
        try (Cluster cluster = new Cluster(Harness.SCRATCH.resolve(quorum.replace(' ', '-')), controllers, dynamic)) {
            cluster.create();
            createTopic(cluster, TOPIC, Cluster.BROKERS);
            createTopic(cluster, "alone", List.of(3));
            cluster.write(Map.of(TOPIC, 100, "alone", 50), "all");
            for (int id : Cluster.BROKERS) cluster.stop(id);
            for (int id : controllers) cluster.stop(id);
            for (int id : controllers) Harness.remove(cluster.volume(id, 0));
            cluster.formatControllers();
            requireNoStart(cluster);

            cluster.start(controllers);
            // A broker that remembers another leader of the same epoch halts, and would take this process with it.
            Files.delete(cluster.volume(3, 0).resolve("__cluster_metadata-0/quorum-state"));
            cluster.start(List.of(3));
            cluster.close();
            long strays;
            try (var paths = Files.walk(cluster.nodes)) {
                strays = paths.map(Path::toString).filter(path -> path.endsWith("-stray")).count();
            }
            Advice restore = Advice.ofKind("restore_metadata_log", requireNoStart(cluster));
            restore.run("");
            for (JsonNode start : check(cluster).get("starts")) {
                Harness.requireEqual("starts", start.get("outcome").asText(), start.get("summary").asText());
            }
            cluster.start(controllers);
            cluster.start(Cluster.BROKERS);
            createTopic(cluster, "afterwards", Cluster.BROKERS);
            cluster.write(Map.of("afterwards", 1), "all");
            System.out.printf("With %s, broker 3 renamed %d partitions to *-stray. ", quorum, strays);
            restore.requireLoss(150 - cluster.consume(TOPIC).size() - cluster.consume("alone").size());
        }
    }

    private static JsonNode requireNoStart(Cluster cluster) throws Exception {
        JsonNode report = check(cluster);
        Harness.requireEqual("controller-metadata-lost", report.at("/findings/0/code").asText(), "the first finding");
        for (JsonNode start : report.get("starts")) {
            Harness.requireEqual("loses_records", start.get("outcome").asText(), start.get("summary").asText());
        }
        return report;
    }
}
