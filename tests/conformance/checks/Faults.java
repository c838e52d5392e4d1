import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import java.util.zip.CRC32C;

/** Seeded damage to a partition directory, aimed at each field and file that a load looks at. */
final class Faults {
    enum Kind {
        ANY_BIT, OFFSET_BIT, LAST_OFFSET_BIT, OFFSET_BACK, LENGTH_BIT, MAGIC, EPOCH_BIT, ATTRIBUTE_WITH_CRC,
        TORN, ZERO_TAIL, GARBAGE_TAIL, ZEROED_RUN, GARBAGE_RUN, BATCH_REMOVED, BATCH_REPEATED, EMPTIED,
        SEGMENT_REMOVED, SEGMENT_RENAMED, INDEX_REMOVED, INDEX_BIT, INDEX_PADDED, TXN_INDEX_BIT,
        SNAPSHOT_BIT, SNAPSHOTS_REMOVED, SWAP, UNFINISHED_SWAP, FOREIGN_FILE, SMALL_FILE
    }

    private final Path dir;
    private final Random random;

    Faults(Path dir, Random random) {
        this.dir = dir;
        this.random = random;
    }

    static List<Path> files(Path dir, String ending) throws IOException {
        try (Stream<Path> all = Files.list(dir)) {
            return all.filter(file -> file.toString().endsWith(ending)).sorted().toList();
        }
    }

    static long baseOffset(Path file) {
        return Long.parseLong(file.getFileName().toString().substring(0, 20));
    }

    void apply(Kind kind) throws IOException {
        List<Path> logs = files(dir, ".log").stream().filter(Faults::isSegment).toList();
        if (logs.isEmpty()) return;
        Path log = random.nextInt(3) == 0 ? logs.get(logs.size() - 1) : pick(logs);
        byte[] bytes = Files.readAllBytes(log);
        List<Integer> starts = batchStarts(bytes);
        if (starts.size() < 2) return;
        int number = kind == Kind.LAST_OFFSET_BIT ? starts.size() - 2 : random.nextInt(starts.size() - 1);
        int start = starts.get(number), end = starts.get(number + 1), anywhere = random.nextInt(bytes.length);
        ByteBuffer view = ByteBuffer.wrap(bytes);
        switch (kind) {
            case ANY_BIT -> Files.write(log, flip(bytes, 0, bytes.length));
            case OFFSET_BIT, LAST_OFFSET_BIT -> Files.write(log, flip(bytes, start + (random.nextBoolean() ? 7 : 0), start + 8));
            case OFFSET_BACK -> Files.write(log, view.putLong(start, baseOffset(log) + random.nextInt(3)).array());
            case LENGTH_BIT -> Files.write(log, flip(bytes, start + 8, start + 12));
            case MAGIC -> Files.write(log, flip(bytes, start + 16, start + 17));
            case EPOCH_BIT -> Files.write(log, flip(bytes, start + 12, start + 16));
            case ATTRIBUTE_WITH_CRC -> {
                if (bytes[start + 16] != 2) return;
                bytes[start + 22] ^= 0x10;
                CRC32C crc = new CRC32C();
                crc.update(bytes, start + 21, end - start - 21);
                Files.write(log, view.putInt(start + 17, (int) crc.getValue()).array());
            }
            case TORN -> Files.write(log, Arrays.copyOf(bytes, anywhere));
            case ZERO_TAIL -> Files.write(log, Arrays.copyOf(bytes, bytes.length + tailLength()));
            case GARBAGE_TAIL -> Files.write(log, splice(bytes, bytes.length, bytes.length, garbage(tailLength())));
            case ZEROED_RUN, GARBAGE_RUN -> {
                int from = random.nextBoolean() ? start : anywhere, length = Math.min(tailLength(), bytes.length - from);
                Files.write(log, splice(bytes, from, from + length, kind == Kind.ZEROED_RUN ? new byte[length] : garbage(length)));
            }
            case BATCH_REMOVED -> Files.write(log, splice(bytes, start, end, new byte[0]));
            case BATCH_REPEATED -> Files.write(log, splice(bytes, end, end, Arrays.copyOfRange(bytes, start, end)));
            case EMPTIED -> Files.write(log, new byte[0]);
            case SEGMENT_REMOVED -> Files.delete(log);
            case SEGMENT_RENAMED -> {
                Path renamed = dir.resolve("%020d.log".formatted(Math.max(0, baseOffset(log) + random.nextInt(21) - 10)));
                if (!Files.exists(renamed)) Files.move(log, renamed);
            }
            case INDEX_REMOVED -> Files.deleteIfExists(beside(log, random.nextInt(4) == 0 ? ".timeindex" : ".index"));
            case INDEX_BIT -> edit(beside(log, ".index"), index -> flip(index, Math.max(0, index.length - 16), index.length));
            case INDEX_PADDED -> edit(beside(log, ".index"), index -> Arrays.copyOf(index, 10 << random.nextInt(12)));
            case TXN_INDEX_BIT -> edit(beside(log, ".txnindex"), index -> flip(index, 0, index.length));
            case SNAPSHOT_BIT -> {
                List<Path> snapshots = files(dir, ".snapshot");
                if (!snapshots.isEmpty()) edit(snapshots.get(snapshots.size() - 1), file -> flip(file, 0, file.length));
            }
            case SNAPSHOTS_REMOVED -> {
                for (Path snapshot : files(dir, ".snapshot")) Files.delete(snapshot);
            }
            case SWAP, UNFINISHED_SWAP -> {
                // What the cleaner would leave: this segment without its first batches, and the next.
                int next = logs.indexOf(log) + 1;
                byte[] following = next + 1 < logs.size() ? Files.readAllBytes(logs.get(next)) : new byte[0];
                byte[] kept = Arrays.copyOfRange(bytes, start, bytes.length);
                Files.write(beside(log, ".log.swap"), splice(kept, kept.length, kept.length, following));
                if (random.nextBoolean()) Files.write(beside(log, ".index.swap"), new byte[0]);
                if (kind == Kind.UNFINISHED_SWAP) Files.write(beside(log, ".timeindex.cleaned"), new byte[0]);
                else if (random.nextBoolean()) Files.move(log, beside(log, ".log.deleted"));
            }
            case FOREIGN_FILE -> Files.write(dir.resolve(pick(List.of(
                "server.log", "notes.txt", "old.index", "a.snapshot", "9999.log", "x.swap", "copy.log.bak"))), new byte[0]);
            case SMALL_FILE -> Files.writeString(dir.resolve(pick(List.of("leader-epoch-checkpoint", "partition.metadata"))),
                pick(List.of("", "\0\0\0\0", "0\n", "0\n2\n0 0\n", "0\n1\n-1 0\n", "1\n0\n", "version: 0\n")));
        }
    }

    private static boolean isSegment(Path file) {
        return file.getFileName().toString().matches("\\d{20}\\.log");
    }

    /** Where each batch starts, and where the last one ends. */
    private static List<Integer> batchStarts(byte[] bytes) {
        List<Integer> starts = new ArrayList<>(List.of(0));
        for (int at = 0; at + 12 <= bytes.length; starts.add(at)) {
            int length = ByteBuffer.wrap(bytes).getInt(at + 8);
            if (length < 14 || length > bytes.length - at - 12) break;
            at += 12 + length;
        }
        return starts;
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private int tailLength() {
        return 1 + random.nextInt(random.nextBoolean() ? 40 : 4096);
    }

    private byte[] garbage(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    private byte[] flip(byte[] bytes, int from, int to) {
        if (from < to) bytes[from + random.nextInt(to - from)] ^= (byte) (1 << random.nextInt(8));
        return bytes;
    }

    private static byte[] splice(byte[] bytes, int from, int to, byte[] inserted) {
        return ByteBuffer.allocate(bytes.length - (to - from) + inserted.length)
            .put(bytes, 0, from).put(inserted).put(bytes, to, bytes.length - to).array();
    }

    private static Path beside(Path log, String ending) {
        return log.resolveSibling(log.getFileName().toString().replace(".log", ending));
    }

    private static void edit(Path file, UnaryOperator<byte[]> change) throws IOException {
        if (Files.exists(file)) Files.write(file, change.apply(Files.readAllBytes(file)));
    }
}
