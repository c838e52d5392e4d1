import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.lang.reflect.Field;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import kafka.server.BrokerServer;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.common.utils.Time;

/**
 * A KRaft cluster on loopback: dedicated controllers, and brokers 1 to 3 with two volumes each. The nodes run inside
 * this JVM, where a start takes a second instead of ten.
 */
final class Cluster implements AutoCloseable {
    static final List<Integer> BROKERS = List.of(1, 2, 3);
    private static final int PATIENCE_SECONDS = 180;

    /** The folder above the directories of all nodes. */
    final Path nodes;
    final List<Integer> controllers;
    /** Settings for every node, and flags for kafka-storage format. */
    final Map<String, String> settings = new HashMap<>();
    final List<String> formatFlags = new ArrayList<>();
    private final Path home;
    private final boolean dynamicQuorum;
    private final Map<Integer, Integer> ports = new HashMap<>();
    private final Map<Integer, KafkaRaftServer> running = new TreeMap<>();
    private long recordsWritten;

    Cluster(Path home, List<Integer> controllers, boolean dynamicQuorum) throws Exception {
        this.home = Files.createDirectories(home);
        this.nodes = home.resolve("nodes");
        this.controllers = controllers;
        this.dynamicQuorum = dynamicQuorum;
        List<ServerSocket> sockets = new ArrayList<>();
        for (int id : concat(controllers, BROKERS)) {
            sockets.add(new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1")));
            ports.put(id, sockets.get(sockets.size() - 1).getLocalPort());
        }
        for (ServerSocket socket : sockets) socket.close();
    }

    /** Formats and starts every node. */
    void create() throws Exception {
        formatControllers();
        for (int id : BROKERS) format(id, List.of());
        start(controllers);
        start(BROKERS);
    }

    /** In a dynamic quorum, each call gives the controllers new directory ids. */
    void formatControllers() throws Exception {
        String voters = controllers.stream().map(id -> id + "@" + address(id) + ":" + Uuid.randomUuid()).collect(Collectors.joining(","));
        for (int id : controllers) format(id, dynamicQuorum ? List.of("--initial-controllers", voters) : List.of());
    }

    /** Formats those volumes of a node that are empty. */
    void format(int id, List<String> flags) throws Exception {
        Path file = home.resolve(id + ".properties");
        try (var out = Files.newOutputStream(file)) {
            properties(id).store(out, null);
        }
        List<String> command = List.of("format", "--ignore-formatted", "--cluster-id", "Y29uZm9ybWFuY2Utc3VpdA", "--config", file.toString());
        String[] arguments = concat(command, concat(flags, formatFlags)).toArray(String[]::new);
        Harness.requireEqual(0, StorageTool.execute(arguments, new PrintStream(new ByteArrayOutputStream())), "kafka-storage");
    }

    Path volume(int id, int number) {
        return nodes.resolve("node-" + id).resolve("data-" + number);
    }

    private Properties properties(int id) {
        Properties all = new Properties();
        all.putAll(Map.of("node.id", "" + id, "controller.listener.names", "CONTROLLER",
            "listener.security.protocol.map", "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT",
            "auto.leader.rebalance.enable", "false", "auto.create.topics.enable", "false",
            "broker.heartbeat.interval.ms", "300", "broker.session.timeout.ms", "6000",
            "num.network.threads", "1", "num.io.threads", "2", "log.cleaner.dedupe.buffer.size", "2097152"));
        all.putAll(Map.of("replica.fetch.backoff.ms", "100", "replica.fetch.wait.max.ms", "200",
            "replica.high.watermark.checkpoint.interval.ms", "500", "log.retention.ms", "-1",
            "controller.quorum.fetch.timeout.ms", "6000"));
        all.put(dynamicQuorum ? "controller.quorum.bootstrap.servers" : "controller.quorum.voters",
            controllers.stream().map(voter -> (dynamicQuorum ? "" : voter + "@") + address(voter)).collect(Collectors.joining(",")));
        boolean isBroker = BROKERS.contains(id);
        String listener = (isBroker ? "PLAINTEXT://" : "CONTROLLER://") + address(id);
        all.putAll(Map.of("process.roles", isBroker ? "broker" : "controller", "listeners", listener,
            "advertised.listeners", listener, "log.dirs", volume(id, 0) + (isBroker ? "," + volume(id, 1) : "")));
        all.putAll(settings);
        return all;
    }

    /** Starts nodes side by side, as the voters of a quorum need. */
    void start(Collection<Integer> ids) throws Exception {
        List<CompletableFuture<Void>> starts = new ArrayList<>();
        for (int id : ids) {
            KafkaRaftServer server = new KafkaRaftServer(KafkaConfig.fromProps(properties(id), false), Time.SYSTEM);
            running.put(id, server);
            starts.add(CompletableFuture.runAsync(server::startup, task -> new Thread(task).start()));
        }
        for (var start : starts) start.get(PATIENCE_SECONDS, TimeUnit.SECONDS);
    }

    /** A clean, controlled shutdown. */
    void stop(int id) {
        KafkaRaftServer server = running.remove(id);
        server.shutdown();
        server.awaitShutdown();
    }

    /**
     * What SIGKILL leaves: the heartbeats end without a word to the controller, and the disk is the copy that was made
     * while the broker ran.
     */
    void kill(int id) throws Exception {
        Path node = volume(id, 0).getParent(), image = home.resolve("image");
        copy(node, image);
        silence(id);
        stop(id);
        Harness.remove(node);
        Files.move(image, node);
    }

    private void silence(int id) throws Exception {
        Field field = KafkaRaftServer.class.getDeclaredField("broker");
        field.setAccessible(true);
        ((BrokerServer) ((scala.Option<?>) field.get(running.get(id))).get()).lifecycleManager().close();
    }

    /** Copies a directory that running nodes may change. */
    static void copy(Path from, Path to) throws Exception {
        await("a copy of " + from, () -> {
            if (Files.exists(to)) Harness.remove(to);
            return new ProcessBuilder("cp", "-a", "--sparse=always", from.toString(), to.toString()).start().waitFor() == 0;
        });
    }

    List<Integer> liveBrokers() {
        return BROKERS.stream().filter(running::containsKey).toList();
    }

    private String address(int id) {
        return "127.0.0.1:" + ports.get(id);
    }

    String bootstrap() {
        return liveBrokers().stream().map(this::address).collect(Collectors.joining(","));
    }

    /** The settings of a client of the live brokers. */
    Map<String, Object> client() {
        return new HashMap<>(Map.of("bootstrap.servers", bootstrap(), "retry.backoff.ms", "50", "enable.metrics.push", "false"));
    }

    Admin admin() {
        return Admin.create(client());
    }

    /** Writes records to partition 0 of each topic. No two records of a cluster have the same value. */
    void write(Map<String, Integer> records, String acks) throws Exception {
        Map<String, Object> config = client();
        config.putAll(Map.of("acks", acks, "enable.idempotence", "false", "batch.size", "1000", "max.in.flight.requests.per.connection", "1"));
        try (var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer())) {
            List<Future<?>> sent = new ArrayList<>();
            records.forEach((topic, count) -> {
                for (int i = 0; i < count; i++) {
                    sent.add(producer.send(new ProducerRecord<>(topic, 0, null, String.format("%0100d", recordsWritten++))));
                }
            });
            for (Future<?> one : sent) one.get();
        }
    }

    /** The values that a consumer gets from partition 0 of a topic, by offset. */
    TreeMap<Long, String> consume(String topic) throws Exception {
        TreeMap<Long, String> read = new TreeMap<>();
        Map<String, Object> config = client();
        config.put("fetch.max.wait.ms", "100");
        try (var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer())) {
            TopicPartition partition = new TopicPartition(topic, 0);
            consumer.assign(List.of(partition));
            consumer.seekToBeginning(List.of(partition));
            long end = consumer.endOffsets(List.of(partition)).get(partition);
            await("the records of " + topic, () -> {
                try {
                    consumer.poll(Duration.ofMillis(300)).forEach(record -> read.put(record.offset(), record.value()));
                } catch (IllegalStateException remoteTierNotReady) {
                    return false;
                }
                return consumer.position(partition) >= end;
            });
        }
        return read;
    }

    static void await(String what, Callable<Boolean> holds) throws Exception {
        long end = System.nanoTime() + TimeUnit.SECONDS.toNanos(PATIENCE_SECONDS);
        while (!holds.call()) {
            Harness.require(System.nanoTime() < end, "timed out waiting for " + what);
            Thread.sleep(150);
        }
    }

    private static <T> List<T> concat(List<T> first, List<T> second) {
        List<T> both = new ArrayList<>(first);
        both.addAll(second);
        return both;
    }

    @Override
    public void close() throws Exception {
        for (int id : liveBrokers()) silence(id);
        for (int id : concat(liveBrokers(), controllers)) if (running.containsKey(id)) stop(id);
    }
}
