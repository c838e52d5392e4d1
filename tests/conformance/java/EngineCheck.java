// Step: engine, from Kafka 4.4
import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Random scenarios: `simulate` must report what Kafka's storage engine does, and `write` leave its files. */
final class EngineCheck {
    /** What a run of some length must have met, or it proves too little. */
    private static final Set<String> REQUIRED = Set.of("rolls: size", "rolls: time", "rolls: offset_index_full",
        "rolls: time_index_full", "rolls: retention", "deletions: start_offset", "deletions: size", "deletions: time",
        "refused batches", "aborted transactions");

    public static void main(String[] arguments) throws Exception {
        long first = Harness.number("FIRST_SEED", 0);
        long count = Harness.number("SCENARIOS", 1000);
        Map<String, Integer> met = new TreeMap<>();
        int failures = 0;
        for (long seed = first; seed < first + count && failures < 5; seed++) {
            JsonNode scenario = RandomScenario.of(seed);
            Path dir = Files.createDirectory(Harness.SCRATCH.resolve("seed-" + seed));
            try {
                compare(scenario, dir, met);
            } catch (AssertionError | Exception failure) {
                failures++;
                System.out.println("seed " + seed + ": " + failure + "\n  " + scenario);
            }
            Harness.remove(dir);
        }
        met.forEach((what, scenarios) -> System.out.printf("%7d with %s%n", scenarios, what));
        Harness.require(failures == 0, "klogscan and Kafka disagree");
        Harness.require(count < 300 || met.keySet().containsAll(REQUIRED), "the scenarios miss one of " + REQUIRED);
        System.out.println(count + " scenarios agree in every event and every byte.");
    }

    private static void compare(JsonNode scenario, Path dir, Map<String, Integer> met) throws Exception {
        Path file = Files.writeString(dir.resolve("scenario.json"), scenario.toString());
        Path kafkas = dir.resolve("kafka/scenario-0");
        JsonNode expected = EngineRun.play(scenario, kafkas);
        JsonNode simulated = Harness.report("simulate", file, "--json");
        for (Map.Entry<String, JsonNode> field : expected.properties()) {
            Harness.requireEqual(field.getValue().toString(), simulated.path(field.getKey()).toString(), field.getKey());
        }
        Harness.output("write", file, dir.resolve("klogscan"));
        compareFiles(kafkas, dir.resolve("klogscan/scenario-0"));

        for (String events : List.of("rolls", "deletions")) {
            expected.get(events).findValuesAsText("reason").stream().distinct()
                .forEach(reason -> met.merge(events + ": " + reason, 1, Integer::sum));
        }
        if (expected.get("rejected_batches").asLong() > 0) met.merge("refused batches", 1, Integer::sum);
        if (names(kafkas).toString().contains(".txnindex")) met.merge("aborted transactions", 1, Integer::sum);
    }

    private static void compareFiles(Path kafkas, Path ours) throws Exception {
        Harness.requireEqual(names(kafkas), names(ours), "files");
        for (String name : names(kafkas)) {
            Path expected = kafkas.resolve(name);
            Path actual = ours.resolve(name);
            long position = Files.mismatch(expected, actual);
            Harness.require(position < 0, name + " differs at byte " + position);
            if (name.endsWith(".log")) {
                Harness.requireEqual(Files.getLastModifiedTime(expected), Files.getLastModifiedTime(actual), "mtime of " + name);
            }
        }
    }

    private static List<String> names(Path dir) throws Exception {
        return Harness.files(dir).stream().map(file -> file.getFileName().toString()).toList();
    }
}
