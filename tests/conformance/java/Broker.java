import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** A one-node KRaft cluster on loopback, whose metadata lies apart from its log directory. */
final class Broker {
    static final String CLUSTER_ID = "Y29uZm9ybWFuY2Utc3VpdA";
    private static final int PATIENCE_SECONDS = 180;

    final Path logDir = Harness.SCRATCH.resolve("data");
    final String address;
    private final Path properties = Harness.SCRATCH.resolve("server.properties");
    private final Path output = Harness.SCRATCH.resolve("server.log");
    private volatile Process process;

    Broker() throws Exception {
        String controller;
        try (ServerSocket one = loopback(); ServerSocket other = loopback()) {
            address = "127.0.0.1:" + one.getLocalPort();
            controller = "127.0.0.1:" + other.getLocalPort();
        }
        Files.write(properties, List.of("node.id=1", "process.roles=broker,controller",
            "listeners=PLAINTEXT://" + address + ",CONTROLLER://" + controller,
            "advertised.listeners=PLAINTEXT://" + address, "controller.listener.names=CONTROLLER",
            "controller.quorum.voters=1@" + controller, "log.dirs=" + logDir,
            "metadata.log.dir=" + Harness.SCRATCH.resolve("metadata"), "log.retention.ms=-1",
            "log.cleaner.dedupe.buffer.size=2097152", "auto.create.topics.enable=false"));
        Runtime.getRuntime().addShutdownHook(new Thread(this::kill));
        process = Harness.kafka(output, "error", "kafka.tools.StorageTool",
            List.of("format", "--cluster-id", CLUSTER_ID, "--config", properties.toString()));
        awaitExit();
        Harness.require(process.exitValue() == 0, "formatting failed:\n" + log());
    }

    void start() throws Exception {
        process = Harness.kafka(output, "info", "kafka.Kafka", List.of(properties.toString()));
        for (int tries = 0; !log().contains("Kafka Server started"); tries++) {
            Harness.require(process.isAlive() && tries < 5 * PATIENCE_SECONDS, "the broker did not start:\n" + log());
            Thread.sleep(200);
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
    }

    private static ServerSocket loopback() throws IOException {
        return new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"));
    }
}
