import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.server.log.remote.storage.LogSegmentData;
import org.apache.kafka.server.log.remote.storage.RemoteLogSegmentMetadata;
import org.apache.kafka.server.log.remote.storage.RemoteResourceNotFoundException;
import org.apache.kafka.server.log.remote.storage.RemoteStorageException;
import org.apache.kafka.server.log.remote.storage.RemoteStorageManager;

/** Remote storage in the folder {@code rsm.config.folder}. A topic's uploads fail while it holds TOPIC.denied. */
public final class FolderStorage implements RemoteStorageManager {
    private static final String LOG = "LOG";
    private Path folder;

    @Override
    public void configure(Map<String, ?> settings) {
        folder = Path.of(settings.get("folder").toString());
    }

    private Path file(RemoteLogSegmentMetadata segment, Object part) {
        return folder.resolve(segment.remoteLogSegmentId().id() + "." + part);
    }

    @Override
    public Optional<RemoteLogSegmentMetadata.CustomMetadata> copyLogSegmentData(RemoteLogSegmentMetadata segment, LogSegmentData data)
            throws RemoteStorageException {
        if (Files.exists(folder.resolve(segment.topicIdPartition().topic() + ".denied"))) throw new RemoteStorageException("denied");
        Map<Object, Path> parts = Map.of(LOG, data.logSegment(), IndexType.OFFSET, data.offsetIndex(),
            IndexType.TIMESTAMP, data.timeIndex(), IndexType.PRODUCER_SNAPSHOT, data.producerSnapshotIndex());
        byte[] epochs = new byte[data.leaderEpochIndex().remaining()];
        data.leaderEpochIndex().duplicate().get(epochs);
        try {
            Files.createDirectories(folder);
            for (Map.Entry<Object, Path> part : parts.entrySet()) Files.copy(part.getValue(), file(segment, part.getKey()));
            if (data.transactionIndex().isPresent()) Files.copy(data.transactionIndex().get(), file(segment, IndexType.TRANSACTION));
            Files.write(file(segment, IndexType.LEADER_EPOCH), epochs);
        } catch (IOException failure) {
            throw new RemoteStorageException(failure);
        }
        return Optional.empty();
    }

    @Override
    public InputStream fetchLogSegment(RemoteLogSegmentMetadata segment, int first) throws RemoteStorageException {
        return fetchLogSegment(segment, first, segment.segmentSizeInBytes() - 1);
    }

    @Override
    public InputStream fetchLogSegment(RemoteLogSegmentMetadata segment, int first, int last) throws RemoteStorageException {
        return new ByteArrayInputStream(read(file(segment, LOG)), first, last - first + 1);
    }

    @Override
    public InputStream fetchIndex(RemoteLogSegmentMetadata segment, IndexType type) throws RemoteStorageException {
        return new ByteArrayInputStream(read(file(segment, type)));
    }

    private static byte[] read(Path file) throws RemoteStorageException {
        try {
            return Files.readAllBytes(file);
        } catch (IOException failure) {
            throw new RemoteResourceNotFoundException(failure);
        }
    }

    @Override
    public void deleteLogSegmentData(RemoteLogSegmentMetadata segment) {
        file(segment, LOG).toFile().delete();
        for (IndexType type : IndexType.values()) file(segment, type).toFile().delete();
    }

    @Override
    public void close() {}
}
