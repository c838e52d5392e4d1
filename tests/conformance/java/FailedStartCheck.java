import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.StreamSupport;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.IsolationLevel;

// Step: failed-starts, from Kafka 2.8
/** Provokes each common reason for a failed start on a real broker, which must do what `check` predicted. */
final class FailedStartCheck {
    private static final String TOPIC = "orders";
    private static final long RECORDS = 100;
    private static final String SCENARIO = """
        {"duration": "100m", "end": "2026-06-01", "traffic": [{"every": "1m", "value_bytes": 200}]}""";

    private final Broker broker = new Broker();
    private final Path healthy = Harness.SCRATCH.resolve("healthy");
    private final String config;

    private FailedStartCheck() throws Exception {
        broker.createTopics(List.of(TOPIC), Map.of());
        broker.write(Map.of(TOPIC, Harness.object(SCENARIO)), false);
        broker.addLogDir(broker.home.resolve("more"));
        broker.start();
        broker.stop();
        config = Files.readString(broker.properties);
        shell("cp -a . ../healthy");
    }

    public static void main(String[] arguments) throws Exception {
        FailedStartCheck check = new FailedStartCheck();
        check.provoke("node-id-mismatch", "refuses",
            "sed -i -E 's/^(node|broker).id=1/\\1.id=7/; s/voters=1@/voters=7@/' ../server.properties");
        check.provoke("cluster-id-mismatch", "refuses", "sed -i 's/^cluster.id=.*/cluster.id=q1Sh-9_ISia_zwGINzRvyQ/' more/meta.properties");
        check.provoke("duplicate-partition", "refuses", "cp -a data/orders-0 more/");
        check.provoke("partition-missing", "loses_records", "rm -r data/orders-0");
        if (!Broker.ZOOKEEPER) {
            check.provoke("volume-missing", "refuses", "rm -r more && mkdir more");
            check.provoke("duplicate-partition", "refuses", "cp -a metadata/__cluster_metadata-0 more/");
            check.provoke("metadata-log-missing", "loses_records", "rm -r metadata/__cluster_metadata-0");
            check.provoke("foreign-directory", "starts", "mkdir metadata/lost+found");
            check.provoke("start-loses-records", "loses_records",
                "printf 'version: 0\\ntopic_id: ZhO673kzSYqRhilNn8JKmA' > data/orders-0/partition.metadata");
            check.provoke("topic-id-mismatch", Harness.atLeast("3.7") ? "loses_records" : "starts", "rm data/orders-0/partition.metadata");
        }
        if (new ProcessBuilder("sh", "-c", "unshare -Urm mount -t tmpfs tmpfs /mnt").start().waitFor() == 0) {
            check.permissions();
            check.fullVolume();
        } else {
            System.out.println("Permissions and a full volume were not tested: this system has no user namespaces.");
        }
        System.exit(0);
    }

    /** In this namespace the broker is uid 1000 and has no privileges, even if the suite runs as root. */
    private void permissions() throws Exception {
        Harness.launcher = List.of("unshare", "--map-user=1000", "--map-group=1000");
        JsonNode report = provoke("permission-denied", "refuses", "chmod -R a-w data/orders-0 more");
        Advice chown = Advice.ofKind("take_ownership", report, "orders-0");
        shell(chown.command() + "\n" + Advice.ofKind("take_ownership", report, "more").command());
        broker.start();
        chown.requireLoss(RECORDS - readableRecords());
        broker.stop();
    }

    /** klogscan and the broker each get a copy of the node on a tmpfs, which a file then fills. */
    private void fullVolume() throws Exception {
        Harness.launcher = List.of();
        restore();
        Harness.launcher = List.of("unshare", "-Urm", "sh", "-c", "mount -t tmpfs -o size=2m tmpfs \"$1\" && cp -a \"$2\"/. \"$1\";"
            + " cat /dev/zero >\"$1/filler\" 2>/dev/null; shift 2; exec \"$@\"", "sh", broker.home.toString(), healthy.toString());
        compare("volume-full", "refuses");
    }

    private JsonNode provoke(String code, String outcome, String script) throws Exception {
        restore();
        shell(script);
        return compare(code, outcome);
    }

    private JsonNode compare(String code, String outcome) throws Exception {
        JsonNode report = Harness.report("check", broker.home, "--config", broker.properties, "--json", "--fail-on", "never");
        JsonNode start = report.at("/starts/0");
        Harness.requireEqual(1, report.get("starts").size(), "the number of verdicts for " + code);
        Harness.requireEqual(outcome, start.get("outcome").asText(), code + ": " + start.get("summary"));
        boolean isRaised = StreamSupport.stream(report.get("findings").spliterator(), false).anyMatch(it -> it.get("code").asText().equals(code));
        Harness.require(isRaised, "no " + code + " in " + report.get("findings"));
        // A start deletes a few small files, and can live on their blocks until the first writes.
        boolean starts = broker.starts() && !(code.equals("volume-full") && broker.exitsAtItsFirstWrites());
        Harness.require(starts != outcome.equals("refuses"), "Kafka disagrees with: " + start.get("summary") + "\n" + broker.lastLines());
        if (starts) {
            broker.awaitTopics();
            Harness.requireEqual(RECORDS - readableRecords(), start.get("lost_records").asLong(), "the records lost to " + code);
            broker.stop();
        }
        System.out.println("Kafka agrees: " + start.get("summary").asText());
        return report;
    }

    private long readableRecords() throws Exception {
        try (var admin = broker.admin()) {
            if (!admin.listTopics().names().get().contains(TOPIC)) return 0;
        }
        return broker.offsets(Set.of(TOPIC), OffsetSpec.latest(), IsolationLevel.READ_UNCOMMITTED).get(TOPIC);
    }

    private void restore() throws Exception {
        shell("rm -rf ./* && cp -a ../healthy/. .");
        Files.writeString(broker.properties, config);
    }

    /** Runs a script in the folder above the broker's directories. */
    private void shell(String script) throws Exception {
        ProcessBuilder shell = new ProcessBuilder("sh", "-ec", script).directory(broker.home.toFile()).inheritIO();
        shell.command().addAll(0, Harness.launcher);
        Harness.requireEqual(0, shell.start().waitFor(), script);
    }
}
