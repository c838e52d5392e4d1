import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.ControlRecordType;
import org.apache.kafka.common.record.internal.EndTransactionMarker;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;

/** One stream of a scenario as the manual describes it, with batches built by Kafka's own classes. */
final class Client {
    private final JsonNode stream;
    private final JsonNode transactions;
    private final Map<Long, Integer> sequences = new HashMap<>();
    final byte magic;
    /** An uncompressed v0 or v1 message holds one record, so such a stream sends more of them. */
    final int sendsPerTurn;
    private final int recordsPerSend;
    private long recordsMade;
    private int rounds;
    private int batchesInTransaction;

    Client(JsonNode stream) {
        this.stream = stream;
        transactions = stream.path("transactions");
        magic = Byte.parseByte(stream.path("format").asText("v2").substring(1));
        int records = stream.path("records").asInt(1);
        recordsPerSend = magic == 2 ? records : 1;
        sendsPerTurn = stream.path("batches").asInt(1) * records / recordsPerSend;
    }

    List<Long> turnsMs(long durationMs) {
        List<Long> turns = new ArrayList<>();
        long untilMs = Math.min(durationMs, stream.path("until_ms").asLong(durationMs));
        for (long at = stream.path("from_ms").asLong(); at < untilMs; at += stream.get("every_ms").asLong()) turns.add(at);
        return turns;
    }

    MemoryRecords batch(long nowMs) {
        boolean timed = magic > 0 && stream.path("timestamps").asBoolean(true);
        long timestamp = timed ? nowMs + stream.path("timestamp_shift_ms").asLong() : -1;
        SimpleRecord[] records = new SimpleRecord[recordsPerSend];
        for (int i = 0; i < records.length; i++) records[i] = record(recordsMade++, timestamp);
        long id = producerId();
        return MemoryRecords.withRecords(magic, 0, Compression.NONE, TimestampType.CREATE_TIME, id,
            (short) (id < 0 ? -1 : 0), id < 0 ? -1 : sequences.getOrDefault(id, 0), -1, transactions.isObject(), records);
    }

    /** The broker took the last batch. */
    void acknowledged() {
        sequences.merge(producerId(), recordsPerSend, Integer::sum);
        if (transactions.isObject()) batchesInTransaction++;
        else rounds++;
    }

    /** The marker that is due after a send, or null. */
    MemoryRecords marker(long nowMs, boolean lastSend) {
        if (batchesInTransaction == 0) return null;
        boolean full = batchesInTransaction == transactions.get("batches").asInt();
        if (lastSend ? transactions.get("leave_open").asBoolean() : !full) return null;
        long id = producerId();
        batchesInTransaction = 0;
        boolean abort = ++rounds % transactions.get("abort_every").asInt() == 0;
        return MemoryRecords.withEndTransactionMarker(nowMs, id, (short) 0,
            new EndTransactionMarker(abort ? ControlRecordType.ABORT : ControlRecordType.COMMIT, 0));
    }

    private long producerId() {
        return stream.has("producer_id") ? stream.get("producer_id").asLong() + rounds % stream.get("producers").asInt() : -1;
    }

    private SimpleRecord record(long number, long timestamp) {
        byte[] key = null;
        if (stream.has("key_bytes")) {
            int width = Math.max(1, stream.get("key_bytes").asInt());
            key = String.format("%0" + width + "d", number % stream.get("keys").asLong()).getBytes();
        }
        boolean tombstone = (number + 1) % stream.path("tombstone_every").asLong(Long.MAX_VALUE) == 0;
        byte[] value = tombstone ? null : "x".repeat(stream.get("value_bytes").asInt()).getBytes();
        Header[] headers = stream.path("headers").properties().stream()
            .map(h -> new RecordHeader(h.getKey(), h.getValue().isNull() ? null : h.getValue().asText().getBytes()))
            .toArray(Header[]::new);
        return new SimpleRecord(timestamp, key, value, headers);
    }
}
