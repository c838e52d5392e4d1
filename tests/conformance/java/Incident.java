import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;

/** A seeded outage: writes, and between them stops, kills, starts, unclean elections, moves and lost volumes. */
final class Incident {
    static final String TIERED = "tiered";
    private static final int TOPICS = 6;

    /** Each topic has one partition. */
    final List<String> topics = new ArrayList<>();
    final List<String> story = new ArrayList<>();
    private final Cluster cluster;
    private final Random random;
    private final Path remote;

    /** Every fourth seed runs without eligible leader replicas, and every third has a tiered topic. */
    Incident(Cluster cluster, long seed) throws Exception {
        this.cluster = cluster;
        random = new Random(new Random(seed).nextLong());
        remote = seed % 3 == 2 ? cluster.nodes.resolveSibling("remote") : null;
        if (seed % 4 == 3) cluster.formatFlags.addAll(List.of("--feature", "eligible.leader.replicas.version=0"));
        if (remote != null) cluster.settings.putAll(Map.of("remote.log.storage.system.enable", "true",
            "remote.log.storage.manager.class.name", FolderStorage.class.getName(), "rsm.config.folder", remote.toString(),
            "remote.log.metadata.manager.listener.name", "PLAINTEXT", "remote.log.manager.task.interval.ms", "500",
            "rlmm.config.remote.log.metadata.topic.num.partitions", "1", "log.retention.check.interval.ms", "500",
            "log.initial.task.delay.ms", "500"));
    }

    /** Leaves at least one broker up and one down. */
    void run() throws Exception {
        cluster.create();
        createTopics();
        for (int step = 5 + random.nextInt(4); step > 0 || down().isEmpty(); step--) {
            write();
            act();
        }
        write();
    }

    private void createTopics() throws Exception {
        List<NewTopic> all = new ArrayList<>();
        for (int i = 0; i < TOPICS; i++) {
            all.add(new NewTopic("topic" + i, Map.of(0, someBrokers(i == 0 ? 1 : i < 5 ? 2 : 3))).configs(Map.of(
                "min.insync.replicas", i > 0 && random.nextInt(3) == 0 ? "2" : "1",
                "unclean.leader.election.enable", "" + (random.nextInt(4) == 0))));
        }
        if (remote != null) {
            all.add(new NewTopic(TIERED, Map.of(0, someBrokers(3))).configs(
                Map.of("remote.storage.enable", "true", "local.retention.ms", "1", "segment.ms", "1")));
        }
        all.forEach(topic -> topics.add(topic.name()));
        try (Admin admin = cluster.admin()) {
            admin.createTopics(all).all().get();
        }
        if (remote == null) return;
        for (int i = 0; i < 3; i++) cluster.write(Map.of(TIERED, 5), "all");
        Cluster.await("an upload", () -> Files.exists(remote) && !Harness.files(remote).isEmpty());
    }

    private List<Integer> someBrokers(int count) {
        List<Integer> ids = new ArrayList<>(Cluster.BROKERS);
        Collections.shuffle(ids, random);
        return ids.subList(0, count);
    }

    private List<Integer> down() {
        return Cluster.BROKERS.stream().filter(id -> !cluster.liveBrokers().contains(id)).toList();
    }

    private <T> T any(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    /** acks=all fails under the minimum ISR, so those partitions get acks=1. */
    private void write() throws Exception {
        Map<String, Integer> replicated = new TreeMap<>(), alone = new TreeMap<>();
        settle().forEach((topic, state) -> {
            if (leader(state) >= 0) (state.isr().size() > 1 ? replicated : alone).put(topic, 1 + random.nextInt(40));
        });
        cluster.write(replicated, "all");
        cluster.write(alone, "1");
    }

    private void act() throws Exception {
        List<Integer> live = cluster.liveBrokers();
        int roll = random.nextInt(10);
        if (live.size() == 3 || (live.size() == 2 && roll < 6)) {
            takeDown(any(live));
        } else if (roll < 6) {
            // The brokers swap places, so that the one which missed writes is now alone.
            int next = any(down());
            takeDown(live.get(0));
            // No broker is left to ask, so this waits out the session of a killed one.
            if (story.get(story.size() - 1).startsWith("kill")) Thread.sleep(8000);
            start(next);
            electUnclean();
        } else if (roll == 6) {
            start(any(down()));
        } else if (roll == 7) {
            reassign(any(topics.subList(1, TOPICS)));
        } else if (roll == 8) {
            int id = any(down());
            story.add("lose a volume of " + id);
            Harness.remove(cluster.volume(id, 1));
            cluster.format(id, List.of());
        } else {
            electUnclean();
        }
        if (remote != null && random.nextInt(4) == 0 && remote.resolve(TIERED + ".denied").toFile().createNewFile()) {
            story.add("fail uploads");
        }
    }

    private void takeDown(int id) throws Exception {
        boolean kills = random.nextBoolean();
        story.add((kills ? "kill " : "stop ") + id);
        if (kills) cluster.kill(id);
        else cluster.stop(id);
    }

    private void start(int id) throws Exception {
        story.add("start " + id);
        cluster.start(List.of(id));
    }

    private void electUnclean() throws Exception {
        for (var entry : settle().entrySet()) {
            if (leader(entry.getValue()) >= 0 || live(entry.getValue().replicas()).isEmpty() || random.nextInt(3) == 0) continue;
            story.add("elect " + entry.getKey());
            try (Admin admin = cluster.admin()) {
                admin.electLeaders(ElectionType.UNCLEAN, Set.of(new TopicPartition(entry.getKey(), 0))).all().get();
            }
        }
    }

    private void reassign(String topic) throws Exception {
        List<Integer> target = someBrokers(2);
        story.add("reassign " + topic + " to " + target);
        try (Admin admin = cluster.admin()) {
            admin.alterPartitionReassignments(
                Map.of(new TopicPartition(topic, 0), Optional.of(new NewPartitionReassignment(target)))).all().get();
        }
    }

    /** Waits until the controller knows which brokers are up, and every live replica of a leader is in sync. */
    Map<String, TopicPartitionInfo> settle() throws Exception {
        Map<String, TopicPartitionInfo> states = new TreeMap<>();
        int[] calmPolls = {0};
        try (Admin admin = cluster.admin()) {
            Cluster.await("a settled cluster", () -> {
                String before = states.toString();
                try {
                    admin.describeTopics(topics).allTopicNames().get().forEach((name, it) -> states.put(name, it.partitions().get(0)));
                } catch (ExecutionException notYetKnown) {
                    return false;
                }
                boolean calm = ids(admin.describeCluster().nodes().get()).equals(new TreeSet<>(cluster.liveBrokers()))
                    && before.equals(states.toString())
                    && states.values().stream().allMatch(it -> leader(it) < 0 || ids(it.isr()).equals(live(it.replicas())));
                calmPolls[0] = calm ? calmPolls[0] + 1 : 0;
                return calmPolls[0] >= 5;
            });
        } catch (AssertionError timeout) {
            throw new AssertionError(timeout.getMessage() + ": " + states);
        }
        return states;
    }

    private Set<Integer> live(List<Node> replicas) {
        Set<Integer> ids = ids(replicas);
        ids.retainAll(cluster.liveBrokers());
        return ids;
    }

    static Set<Integer> ids(java.util.Collection<Node> nodes) {
        return new TreeSet<>(nodes.stream().map(Node::id).toList());
    }

    /** -1 if there is none. */
    static int leader(TopicPartitionInfo state) {
        return state.leader() == null ? -1 : state.leader().id();
    }
}
