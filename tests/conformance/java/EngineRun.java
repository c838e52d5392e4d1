import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.RecordBatchTooLargeException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordVersion;
import org.apache.kafka.server.common.RequestLocal;
import org.apache.kafka.storage.internals.log.*;
import org.apache.kafka.storage.log.metrics.BrokerTopicStats;

/** Plays one scenario on Kafka's UnifiedLog, and reports it in the fields of `klogscan simulate --json`. */
final class EngineRun {
    private interface Step {
        void take() throws Exception;
    }

    private static final BrokerTopicStats STATS = new BrokerTopicStats();

    private final Agenda agenda = new Agenda(RandomScenario.START_MS);
    private final Map<String, String> settings = new HashMap<>();
    /** Kafka does not say which pass deletes a segment, so a check allows it one more pass at a time. */
    private final Map<String, LogConfig> passes = new LinkedHashMap<>();
    private final UnifiedLog log;
    private final ObjectNode report = Harness.JSON.createObjectNode();
    private final ArrayNode rolls = report.putArray("rolls");
    private final ArrayNode deletions = report.putArray("deletions");
    /** When each batch that is still in the log was appended, by its first offset. */
    private final TreeMap<Long, Long> appendedAtMs = new TreeMap<>();
    private final TreeSet<Long> lifetimesMs = new TreeSet<>();
    private int leaderEpoch;
    private long atMs;
    private long rejected;
    private long deletedFileBytes;

    private EngineRun(JsonNode scenario, Path dir) throws Exception {
        log = UnifiedLog.create(Files.createDirectories(dir).toFile(), configure(scenario.get("config")), 0, 0, agenda,
            STATS, agenda, 900_000, new ProducerStateManagerConfig(86_400_000, false), 600_000,
            new LogDirFailureChannel(1), true, Optional.empty());
    }

    /** Leaves the partition in dir, after a clean shutdown. */
    static ObjectNode play(JsonNode scenario, Path dir) throws Exception {
        EngineRun run = new EngineRun(scenario, dir);
        run.settle(true);
        for (Map.Entry<Long, List<Step>> moment : run.script(scenario).entrySet()) {
            run.atMs = moment.getKey();
            if (run.agenda.runThrough(RandomScenario.START_MS + run.atMs)) run.weighDeletedFiles();
            for (Step step : moment.getValue()) step.take();
        }
        return run.shutDown();
    }

    /** Every step by its time. Steps of one millisecond are taken in the order in which they are added. */
    private TreeMap<Long, List<Step>> script(JsonNode scenario) {
        long durationMs = scenario.get("duration_ms").asLong();
        TreeMap<Long, List<Step>> script = new TreeMap<>(Map.of(durationMs, new ArrayList<>()));
        for (JsonNode change : scenario.get("changes")) add(script, change.get("at_ms").asLong(), () -> change(change));
        for (JsonNode stream : scenario.get("traffic")) {
            Client client = new Client(stream);
            List<Long> turns = client.turnsMs(durationMs);
            for (long turn : turns) add(script, turn, () -> send(client, turn == turns.get(turns.size() - 1)));
        }
        long intervalMs = scenario.get("check_interval_ms").asLong();
        for (long at = scenario.get("first_check_ms").asLong(); at <= durationMs; at += intervalMs) add(script, at, this::check);
        return script;
    }

    private static void add(Map<Long, List<Step>> script, long atMs, Step step) {
        script.computeIfAbsent(atMs, time -> new ArrayList<>()).add(step);
    }

    private LogConfig configure(JsonNode changed) {
        changed.properties().forEach(setting -> settings.put(setting.getKey(), setting.getValue().asText()));
        Map<String, String> limited = new HashMap<>(settings);
        limited.put("retention.ms", "-1");
        LogConfig bySize = new LogConfig(limited);
        limited.put("retention.bytes", "-1");
        passes.put("start_offset", new LogConfig(limited));
        passes.put("size", bySize);
        passes.put("time", new LogConfig(settings));
        return passes.get("time");
    }

    private void change(JsonNode change) {
        if (change.has("config")) log.updateConfig(configure(change.get("config")));
        if (change.has("leader_epoch")) {
            leaderEpoch = change.get("leader_epoch").asInt();
            log.assignEpochStartOffset(leaderEpoch, log.logEndOffset());
        }
        long startOffset = Math.min(change.path("delete_records_before").asLong(), log.logEndOffset());
        log.maybeIncrementLogStartOffset(startOffset, LogStartOffsetIncrementReason.ClientRecordDeletion);
    }

    private void send(Client client, boolean lastTurn) throws Exception {
        for (int left = client.sendsPerTurn; left > 0; left--) {
            if (append(client.batch(agenda.milliseconds()), client.magic, AppendOrigin.CLIENT)) client.acknowledged();
            MemoryRecords marker = client.marker(agenda.milliseconds(), lastTurn && left == 1);
            if (marker != null) append(marker, (byte) 2, AppendOrigin.COORDINATOR);
        }
    }

    private boolean append(MemoryRecords batch, byte magic, AppendOrigin origin) throws Exception {
        LogSegment old = log.activeSegment();
        String fullIndex = old.offsetIndex().isFull() ? "offset_index_full" : old.timeIndex().isFull() ? "time_index_full" : "";
        long firstOffset = log.logEndOffset();
        LogAppendInfo info;
        try {
            info = magic < 2 ? log.appendAsLeaderWithRecordVersion(batch, leaderEpoch, RecordVersion.lookup(magic))
                : log.appendAsLeader(batch, leaderEpoch, origin, RequestLocal.noCaching(), VerificationGuard.SENTINEL, (short) 1);
        } catch (RecordValidationException | RecordTooLargeException | RecordBatchTooLargeException refusal) {
            rejected++;
            return false;
        }
        if (log.activeSegment() != old) {
            boolean tooLarge = old.size() + batch.sizeInBytes() > log.config().segmentSize();
            boolean tooOld = old.size() > 0
                && old.timeWaitedForRoll(agenda.milliseconds(), info.maxTimestamp()) > log.config().maxSegmentMs();
            rolled(tooLarge ? "size" : tooOld ? "time" : fullIndex);
        }
        appendedAtMs.put(firstOffset, atMs);
        settle(true);
        return true;
    }

    private void check() throws Exception {
        LogSegment active = log.activeSegment();
        for (Map.Entry<String, LogConfig> pass : passes.entrySet()) {
            List<long[]> before = log.logSegments().stream().map(s -> new long[] {s.baseOffset(), s.size()}).toList();
            log.updateConfig(pass.getValue());
            for (long[] gone : before.subList(0, log.deleteOldSegments())) {
                deletions.addObject().put("at_ms", atMs).put("base_offset", gone[0]).put("size_bytes", gone[1])
                    .put("reason", pass.getKey());
                deletedFileBytes += gone[1];
            }
        }
        Map<Long, Long> deleted = appendedAtMs.headMap(log.logSegments().get(0).baseOffset());
        deleted.values().forEach(appendMs -> lifetimesMs.add(atMs - appendMs));
        deleted.clear();
        if (log.activeSegment() != active) rolled("retention");
        settle(log.activeSegment() != active);
    }

    private void rolled(String reason) {
        rolls.addObject().put("at_ms", atMs).put("base_offset", log.activeSegment().baseOffset()).put("reason", reason);
    }

    /** Lets the followers catch up, gives a changed file the virtual time, and notes the peaks. */
    private void settle(boolean activeChanged) throws Exception {
        log.updateHighWatermark(log.logEndOffset());
        if (activeChanged) log.activeSegment().log().file().setLastModified(agenda.milliseconds());
        raise("peak_log_bytes", log.size());
        raise("peak_disk_bytes", log.size() + deletedFileBytes);
        raise("peak_segments", log.numberOfSegments());
    }

    private void raise(String peak, long value) {
        report.put(peak, Math.max(value, report.path(peak).asLong()));
    }

    private void weighDeletedFiles() {
        File[] files = log.dir().listFiles((dir, name) -> name.endsWith(".log.deleted"));
        deletedFileBytes = Stream.of(files).mapToLong(File::length).sum();
    }

    private ObjectNode shutDown() {
        report.put("log_start_offset", log.logStartOffset()).put("log_end_offset", log.logEndOffset())
            .put("rejected_batches", rejected)
            .put("shortest_lifetime_ms", lifetimesMs.ceiling(0L)).put("longest_lifetime_ms", lifetimesMs.floor(Long.MAX_VALUE));
        agenda.drain();
        log.prepareActiveSegmentForClose();
        log.close();
        return report;
    }
}
