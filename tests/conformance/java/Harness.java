import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/** What every check needs: the binary, a scratch directory, and a way to fail. */
final class Harness {
    static final ObjectMapper JSON = new ObjectMapper();
    static final Path SCRATCH = Path.of(System.getenv("SCRATCH"));
    static final Path CONFORMANCE = Path.of(System.getenv("CONFORMANCE"));
    /** The release under test, such as 3.9.1. */
    static final String VERSION = System.getenv("KAFKA_VERSION");

    /** A command that klogscan and Kafka are started through, such as unshare. */
    static List<String> launcher = List.of();

    /** Whether the release under test is this one, such as "3.7", or later. */
    static boolean atLeast(String release) {
        return Runtime.Version.parse(VERSION.replaceAll("(\\.0)+$", "")).compareTo(Runtime.Version.parse(release.replaceAll("(\\.0)+$", ""))) >= 0;
    }

    /** A number from the environment. */
    static long number(String variable, long otherwise) {
        return Long.parseLong(System.getenv().getOrDefault(variable, Long.toString(otherwise)));
    }

    /** The full name of a tool's class, such as DumpLogSegments. Tools have moved between packages. */
    static String tool(String name) {
        return Stream.of("org.apache.kafka.tools.", "org.apache.kafka.tools.consumer.group.", "org.apache.kafka.tools.reassign.",
                "kafka.tools.", "kafka.admin.").map(place -> place + name)
            .filter(full -> ClassLoader.getSystemResource(full.replace('.', '/') + ".class") != null)
            .findFirst().orElseThrow(() -> new AssertionError("Kafka " + VERSION + " has no " + name));
    }

    /** Runs klogscan, which must succeed, and returns what it printed. */
    static byte[] output(Object... arguments) throws Exception {
        List<String> command = new ArrayList<>(List.of(System.getenv("KLOGSCAN")));
        Stream.of(arguments).map(Object::toString).forEach(command::add);
        command.addAll(0, launcher);
        Process process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
        byte[] printed = process.getInputStream().readAllBytes();
        require(process.waitFor() == 0, "failed: " + String.join(" ", command));
        return printed;
    }

    /** The same, for a command that prints one JSON document. */
    static JsonNode report(Object... arguments) throws Exception {
        return JSON.readTree(output(arguments));
    }

    static ObjectNode object(String json) throws IOException {
        return (ObjectNode) JSON.readTree(json);
    }

    /** A JVM that runs one of Kafka's classes, with all its output going to a file. */
    static Process kafka(Path output, String logLevel, String mainClass, List<String> arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of("java", "-Xmx512m", "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1", "-Dorg.slf4j.simpleLogger.defaultLogLevel=" + logLevel,
            "-cp", System.getenv("KAFKA_CLASSPATH"), mainClass));
        command.addAll(arguments);
        command.addAll(0, launcher);
        return new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(output.toFile()).start();
    }

    static void require(boolean holds, String complaint) {
        if (!holds) throw new AssertionError(complaint);
    }

    static void requireEqual(Object expected, Object actual, String subject) {
        if (!expected.equals(actual)) throw new AssertionError(subject + ": expected " + expected + ", got " + actual);
    }

    /** Waits up to two minutes for a condition. */
    static void await(String what, Callable<Boolean> condition) throws Exception {
        for (long deadline = System.nanoTime() + 120_000_000_000L; !condition.call(); Thread.sleep(300)) {
            require(System.nanoTime() < deadline, "waited in vain for " + what);
        }
    }

    /** Every file below a directory, in order. */
    static List<Path> files(Path dir) throws IOException {
        try (Stream<Path> all = Files.walk(dir)) {
            return all.filter(Files::isRegularFile).sorted().toList();
        }
    }

    static void remove(Path dir) throws IOException {
        try (Stream<Path> all = Files.walk(dir)) {
            for (Path path : all.sorted(Comparator.reverseOrder()).toList()) Files.delete(path);
        }
    }
}
