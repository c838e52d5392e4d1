import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.CreateTopicsResult;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;

/** A one-node cluster on loopback, whose metadata lies apart from its log directory. */
final class Broker {
    static final String CLUSTER_ID = "Y29uZm9ybWFuY2Utc3VpdA";
    /** KRaft was not ready for production before 3.3. */
    static final boolean ZOOKEEPER = !Harness.atLeast("3.3");
    private static final int PATIENCE_SECONDS = 180;

    /** The folder above all of its directories. */
    final Path home = Harness.SCRATCH.resolve("node");
    final Path logDir = home.resolve("data");
    final List<Path> logDirs = new ArrayList<>(List.of(logDir));
    final String address;
    private final String controller;
    final Path properties = Harness.SCRATCH.resolve("server.properties");
    private final Path output = Harness.SCRATCH.resolve("server.log");
    private final Map<String, String> topicIds = new HashMap<>();
    private volatile Process process;
    private volatile Process zookeeper;

    Broker() throws Exception {
        try (ServerSocket one = loopback(); ServerSocket other = loopback()) {
            address = "127.0.0.1:" + one.getLocalPort();
            controller = "127.0.0.1:" + other.getLocalPort();
        }
        Runtime.getRuntime().addShutdownHook(new Thread(this::kill));
        if (ZOOKEEPER) startZooKeeper();
        format(logDir.toString());
    }

    /** Gives the stopped broker a second, empty log directory. */
    void addLogDir(Path dir) throws Exception {
        logDirs.add(dir);
        format(logDir + "," + dir);
    }

    /** Adds lines to the settings that the next start reads. */
    void configure(String... lines) throws IOException {
        Files.write(properties, List.of(lines), StandardOpenOption.APPEND);
    }

    /** The JSON report of a klogscan command on all of the broker's directories. */
    JsonNode report(Object... arguments) throws Exception {
        List<Object> command = new ArrayList<>(List.of(arguments));
        command.add(home);
        logDirs.stream().filter(dir -> !dir.startsWith(home)).forEach(command::add);
        command.addAll(List.of("--json", "--fail-on", "never"));
        return Harness.report(command.toArray());
    }

    /** How many offsets of a topic's only partition a consumer can read. */
    long records(String topic) throws Exception {
        return offsets(List.of(topic), OffsetSpec.latest(), IsolationLevel.READ_UNCOMMITTED).get(topic)
            - offsets(List.of(topic), OffsetSpec.earliest(), IsolationLevel.READ_UNCOMMITTED).get(topic);
    }

    private void startZooKeeper() throws Exception {
        Path config = Files.write(Harness.SCRATCH.resolve("zookeeper.properties"), List.of(
            "dataDir=" + Harness.SCRATCH.resolve("zookeeper"), "clientPortAddress=127.0.0.1",
            "clientPort=" + controller.split(":")[1], "admin.enableServer=false"));
        zookeeper = Harness.kafka(Harness.SCRATCH.resolve("zookeeper.log"), "warn",
            "org.apache.zookeeper.server.ZooKeeperServerMain", List.of(config.toString()));
    }

    private void format(String logDirs) throws Exception {
        Files.write(properties, ZOOKEEPER
            ? List.of("broker.id=1", "listeners=PLAINTEXT://" + address, "zookeeper.connect=" + controller,
                "zookeeper.connection.timeout.ms=" + 1000 * PATIENCE_SECONDS)
            : List.of("node.id=1", "process.roles=broker,controller",
                "listeners=PLAINTEXT://" + address + ",CONTROLLER://" + controller, "controller.listener.names=CONTROLLER",
                "controller.quorum.voters=1@" + controller, "metadata.log.dir=" + home.resolve("metadata")));
        Files.write(properties, List.of("advertised.listeners=PLAINTEXT://" + address, "log.dirs=" + logDirs, "log.retention.ms=-1",
            "log.cleaner.dedupe.buffer.size=2097152", "auto.create.topics.enable=false"), StandardOpenOption.APPEND);
        if (ZOOKEEPER) return;
        process = Harness.kafka(output, "error", "kafka.tools.StorageTool",
            List.of("format", "--ignore-formatted", "--cluster-id", CLUSTER_ID, "--config", properties.toString()));
        awaitExit();
        Harness.require(process.exitValue() == 0, "formatting failed:\n" + log());
    }

    /** Runs the broker just long enough to create topics of one partition, each with these settings. */
    void createTopics(Collection<String> names, Map<String, String> settings) throws Exception {
        start();
        try (Admin admin = admin()) {
            CreateTopicsResult created = admin.createTopics(
                names.stream().map(name -> new NewTopic(name, 1, (short) 1).configs(settings)).toList());
            for (String name : names) topicIds.put(name, created.topicId(name).get().toString());
        }
        // Once every partition answers, the controller has been told where each one lies.
        offsets(names, OffsetSpec.latest(), IsolationLevel.READ_UNCOMMITTED);
        stop();
    }

    /** Replaces the whole log directory with one that klogscan writes from a scenario for each topic. */
    void write(Map<String, ObjectNode> scenarios, boolean running) throws Exception {
        // The cluster knows this directory by the ids in this file.
        Path identity = logDir.resolve("meta.properties");
        byte[] ids = Files.readAllBytes(identity);
        Harness.remove(logDir);
        List<Object> command = new ArrayList<>(List.of("write", "--cluster-id", CLUSTER_ID));
        if (running) command.add("--running");
        for (String name : scenarios.keySet()) {
            ObjectNode scenario = scenarios.get(name).deepCopy().put("topic", name).put("topic_id", topicIds.get(name));
            command.add(Files.writeString(Harness.SCRATCH.resolve(name + ".json"), scenario.toString()));
        }
        command.add(logDir);
        Harness.output(command.toArray());
        Files.write(identity, ids);
    }

    void start() throws Exception {
        Harness.require(starts(), "the broker did not start:\n" + log());
        awaitTopics();
    }

    /** Under ZooKeeper, a broker logs that it has started before the controller has told it of any topic. */
    void awaitTopics() throws Exception {
        if (!ZOOKEEPER) return;
        try (Admin admin = admin()) {
            for (int tries = 0; !admin.listTopics().names().get().containsAll(topicIds.keySet()); tries++) {
                Harness.require(tries < 5 * PATIENCE_SECONDS, "the broker does not learn of its topics:\n" + lastLines());
                Thread.sleep(200);
            }
        }
    }

    /** False if the broker exits instead. */
    boolean starts() throws Exception {
        process = Harness.kafka(output, "info", "kafka.Kafka", List.of(properties.toString()));
        for (int tries = 0; !log().contains(ZOOKEEPER ? "[KafkaServer id=1] started" : "Kafka Server started"); tries++) {
            if (!process.isAlive()) return false;
            Harness.require(tries < 5 * PATIENCE_SECONDS, "the broker neither starts nor exits:\n" + log());
            Thread.sleep(200);
        }
        return true;
    }

    /** Creates topics, and returns whether the broker exits of it. */
    boolean exitsAtItsFirstWrites() throws Exception {
        try (Admin admin = admin()) {
            admin.createTopics(List.of(new NewTopic("first-writes", 20, (short) 1)));
            boolean exits = process.waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS);
            admin.close(java.time.Duration.ZERO);
            return exits;
        }
    }

    String lastLines() throws IOException {
        return log().substring(Math.max(0, log().length() - 4000));
    }

    Admin admin() {
        return Admin.create(Map.of("bootstrap.servers", address, "default.api.timeout.ms", 1000 * PATIENCE_SECONDS));
    }

    /** Asks for one offset of each topic. */
    Map<String, Long> offsets(Collection<String> topics, OffsetSpec spec, IsolationLevel isolation) throws Exception {
        try (Admin admin = admin()) {
            var asked = topics.stream().collect(Collectors.toMap(name -> new TopicPartition(name, 0), name -> spec));
            Map<String, Long> offsets = new HashMap<>();
            admin.listOffsets(asked, new ListOffsetsOptions(isolation)).all().get()
                .forEach((partition, answer) -> offsets.put(partition.topic(), answer.offset()));
            return offsets;
        }
    }

    /** A clean shutdown. */
    void stop() throws Exception {
        process.destroy();
        awaitExit();
    }

    /** What it has logged since it was last started. */
    String log() throws IOException {
        return new String(Files.readAllBytes(output));
    }

    private void awaitExit() throws InterruptedException {
        Harness.require(process.waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS), "Kafka does not stop");
    }

    private void kill() {
        if (process != null) process.destroyForcibly().onExit().join();
        if (zookeeper != null) zookeeper.destroyForcibly().onExit().join();
    }

    private static ServerSocket loopback() throws IOException {
        return new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"));
    }
}
