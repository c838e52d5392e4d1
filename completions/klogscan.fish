# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_klogscan_global_optspecs
    string join \n h/help V/version
end

function __fish_klogscan_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_klogscan_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_klogscan_using_subcommand
    set -l cmd (__fish_klogscan_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c klogscan -n "__fish_klogscan_needs_command" -s h -l help -d 'Print help'
complete -c klogscan -n "__fish_klogscan_needs_command" -s V -l version -d 'Print version'
complete -c klogscan -n "__fish_klogscan_needs_command" -f -a "scan" -d 'What is here, why is it still here, and when will it be deleted?'
complete -c klogscan -n "__fish_klogscan_needs_command" -f -a "check" -d 'Is it intact, and what will the broker do with it at its next start?'
complete -c klogscan -n "__fish_klogscan_needs_command" -f -a "dump" -d 'What is in these files?'
complete -c klogscan -n "__fish_klogscan_needs_command" -f -a "config" -d 'Which settings govern this topic, and where does each come from?'
complete -c klogscan -n "__fish_klogscan_needs_command" -f -a "plan" -d 'What will these settings, or this change, cost?'
complete -c klogscan -n "__fish_klogscan_needs_command" -f -a "simulate" -d 'Which rolls and deletions happen, and when?'
complete -c klogscan -n "__fish_klogscan_needs_command" -f -a "write" -d 'Make the files that a broker would have made'
complete -c klogscan -n "__fish_klogscan_needs_command" -f -a "groups" -d 'Which consumer groups lose unread data?'
complete -c klogscan -n "__fish_klogscan_needs_command" -f -a "producers" -d 'Which transaction hangs, and which producers pile up?'
complete -c klogscan -n "__fish_klogscan_needs_command" -f -a "compaction" -d 'Why is this not compacted, and is this key really erased?'
complete -c klogscan -n "__fish_klogscan_needs_command" -f -a "salvage" -d 'Copy all that is readable to a partition that a broker loads'
complete -c klogscan -n "__fish_klogscan_needs_command" -f -a "diff" -d 'Where do these replicas disagree?'
complete -c klogscan -n "__fish_klogscan_needs_command" -f -a "history" -d 'What deleted my data, and when?'
complete -c klogscan -n "__fish_klogscan_needs_command" -f -a "bundle" -d 'Pack the evidence for a support case, without keys, values or headers'
complete -c klogscan -n "__fish_klogscan_needs_command" -f -a "explain" -d 'What does this finding mean, and what should I do?'
complete -c klogscan -n "__fish_klogscan_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c klogscan -n "__fish_klogscan_using_subcommand scan" -l depth -d 'How closely to read [default: batches if that is quick, else edges]' -r -f -a "edges\t'The indexes and the two ends of each segment'
batches\t'Every batch\'s header and checksum'
records\t'Decompress and parse every record too'"
complete -c klogscan -n "__fish_klogscan_using_subcommand scan" -l offset -d 'Also say when the record at this offset will be deleted' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand scan" -l time -d 'Also say when the first record at or after this time will be deleted' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand scan" -l config -d 'Read settings from a file, a folder or - (repeatable; the form is recognised)' -r -F
complete -c klogscan -n "__fish_klogscan_using_subcommand scan" -l set -d 'Use this value, as in retention.ms=12h (repeatable, or joined by commas)' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand scan" -l kafka-version -d 'The release whose defaults and ranges apply [default: what the input tells, else 4.4]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand scan" -l now -d 'Evaluate at this time: RFC 3339, epoch ms, or `newest` for the newest mtime' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand scan" -l topic -d 'Only topics that match, as in \'orders*\' (repeatable)' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand scan" -l threads -d 'Compute on at most this many threads [default: one per core, up to 16]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand scan" -l read-limit -d 'Read no faster than this, as in 50MiB/s or 3GB/min' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand scan" -l request-limit -d 'Make no more than this many disk requests a second, as in 500/s' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand scan" -l max-decompressed -d 'Do not decompress a batch to more than this [default: 128MiB]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand scan" -l fail-on -d 'Exit with 1 if a finding has at least this severity [default: error for check and diff, otherwise never]' -r -f -a "warning\t''
error\t''
never\t''"
complete -c klogscan -n "__fish_klogscan_using_subcommand scan" -l html -d 'Also write the report as one self-contained page' -r -F
complete -c klogscan -n "__fish_klogscan_using_subcommand scan" -l partitions -d 'List every partition of a log directory'
complete -c klogscan -n "__fish_klogscan_using_subcommand scan" -l json -d 'Print one JSON document: times in epoch ms, sizes in bytes, unknown as null'
complete -c klogscan -n "__fish_klogscan_using_subcommand scan" -l markdown -d 'Print Markdown, for a ticket or a pull request'
complete -c klogscan -n "__fish_klogscan_using_subcommand scan" -s q -l quiet -d 'Print only the verdict'
complete -c klogscan -n "__fish_klogscan_using_subcommand scan" -l all -d 'Show every row and finding, however long the report gets'
complete -c klogscan -n "__fish_klogscan_using_subcommand scan" -l prometheus -d 'Print metrics for node_exporter\'s textfile collector'
complete -c klogscan -n "__fish_klogscan_using_subcommand scan" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c klogscan -n "__fish_klogscan_using_subcommand check" -l depth -d 'How closely to read. Segments that the next start recovers are always read in full' -r -f -a "edges\t'The indexes and the two ends of each segment'
batches\t'Every batch\'s header and checksum'
records\t'Decompress and parse every record too'"
complete -c klogscan -n "__fish_klogscan_using_subcommand check" -l config -d 'Read settings from a file, a folder or - (repeatable; the form is recognised)' -r -F
complete -c klogscan -n "__fish_klogscan_using_subcommand check" -l set -d 'Use this value, as in retention.ms=12h (repeatable, or joined by commas)' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand check" -l kafka-version -d 'The release whose defaults and ranges apply [default: what the input tells, else 4.4]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand check" -l now -d 'Evaluate at this time: RFC 3339, epoch ms, or `newest` for the newest mtime' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand check" -l topic -d 'Only topics that match, as in \'orders*\' (repeatable)' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand check" -l threads -d 'Compute on at most this many threads [default: one per core, up to 16]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand check" -l read-limit -d 'Read no faster than this, as in 50MiB/s or 3GB/min' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand check" -l request-limit -d 'Make no more than this many disk requests a second, as in 500/s' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand check" -l max-decompressed -d 'Do not decompress a batch to more than this [default: 128MiB]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand check" -l fail-on -d 'Exit with 1 if a finding has at least this severity [default: error for check and diff, otherwise never]' -r -f -a "warning\t''
error\t''
never\t''"
complete -c klogscan -n "__fish_klogscan_using_subcommand check" -l startup -d 'Read only what the broker\'s next start would, which takes seconds on any disk'
complete -c klogscan -n "__fish_klogscan_using_subcommand check" -l json -d 'Print one JSON document: times in epoch ms, sizes in bytes, unknown as null'
complete -c klogscan -n "__fish_klogscan_using_subcommand check" -l markdown -d 'Print Markdown, for a ticket or a pull request'
complete -c klogscan -n "__fish_klogscan_using_subcommand check" -s q -l quiet -d 'Print only the verdict'
complete -c klogscan -n "__fish_klogscan_using_subcommand check" -l all -d 'Show every row and finding, however long the report gets'
complete -c klogscan -n "__fish_klogscan_using_subcommand check" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l delimiter -d 'With --raw, follow each value with this; \\n, \\t and \\0 are understood' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -s f -l format -d 'Print each record as kcat -f does: %t topic, %p partition, %o offset, %T timestamp, %k key, %s value, %h headers' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l grep -d 'Records whose key, value or a header matches this regular expression, raw or decoded (repeatable)' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l header -d 'Records with this header; NAME alone accepts any value (repeatable: all must match)' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l offset -d 'Only the record at this offset' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l from-offset -d 'From this offset on' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l to-offset -d 'Up to and including this offset' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l since -l from-time -d 'Records stamped at or after this time: RFC 3339, epoch ms, or an age such as 2h' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l until -l to-time -d 'Records stamped at or before this time' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l now -d 'Count ages from this time, or from the `newest` mtime [default: the clock]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l key -d 'Records with this key, raw or decoded; in an internal topic, a group or transactional id (repeatable)' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l key-base64 -d 'Records with this binary key (repeatable)' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l producer-id -d 'Records from this producer (repeatable)' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l topic -d 'Only topics that match, as in \'orders*\' (repeatable)' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l limit -d 'Stop after this many lines in all' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l tail -d 'Only the last N lines of each partition or file' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l schema -d 'An .avsc, a .proto, a descriptor set, a registry export or a _schemas partition (repeatable)' -r -F
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l files -d 'The files to dump, joined by commas' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l max-bytes -d 'Read only the batches within this many bytes of each log' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l max-message-size -d 'Accepted for compatibility, and ignored' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l key-decoder-class -d 'For keys: Kafka\'s StringDecoder, IntegerDecoder, LongDecoder or DefaultDecoder' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l value-decoder-class -d 'The decoder class for values' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l threads -d 'Compute on at most this many threads [default: one per core, up to 16]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l read-limit -d 'Read no faster than this, as in 50MiB/s or 3GB/min' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l request-limit -d 'Make no more than this many disk requests a second, as in 500/s' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l max-decompressed -d 'Do not decompress a batch to more than this [default: 128MiB]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l json -d 'Print JSON Lines: one object for each data record'
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l raw -d 'Print only the values, as they are stored, each followed by a line break'
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l count -d 'Print only the number of records that match'
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l full -d 'On a terminal, do not cut long keys and values'
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l show-secrets -d 'Show the metadata log\'s raw values, sensitive configs and credentials'
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -s F -l fixed-strings -d 'With --grep, search for the text as it is'
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -s i -l ignore-case -d 'With --grep, ignore the case of letters'
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l batches -d 'One line for each batch, and no payloads'
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l control -d 'In JSON, control records too, such as transaction markers'
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l read-committed -d 'Only what a read_committed consumer gets: no aborted or open transactions'
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l no-decode -d 'Show and search keys and values as they are stored, without their schemas'
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l offsets-decoder -d 'Decode as __consumer_offsets'
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l transaction-log-decoder -d 'Decode as __transaction_state'
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l cluster-metadata-decoder -d 'Decode as __cluster_metadata'
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l share-group-state-decoder -d 'Decode as __share_group_state'
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l remote-log-metadata-decoder -d 'Decode as __remote_log_metadata'
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l print-data-log -d 'Print keys and values; implied by any decoder'
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l deep-iteration -d 'Print a line for each record; implied by --print-data-log'
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l skip-record-metadata -d 'Leave out each record\'s offset, timestamp and sizes'
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l index-sanity-check -d 'Only run the check of each index that a broker runs when it starts'
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -l verify-index-only -d 'Check each index against its log without printing its entries'
complete -c klogscan -n "__fish_klogscan_using_subcommand dump" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c klogscan -n "__fish_klogscan_using_subcommand config" -l config -d 'Read settings from a file, a folder or - (repeatable; the form is recognised)' -r -F
complete -c klogscan -n "__fish_klogscan_using_subcommand config" -l set -d 'Use this value, as in retention.ms=12h (repeatable, or joined by commas)' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand config" -l kafka-version -d 'The release whose defaults and ranges apply [default: what the input tells, else 4.4]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand config" -l now -d 'Evaluate at this time: RFC 3339, epoch ms, or `newest` for the newest mtime' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand config" -l topic -d 'Only topics that match, as in \'orders*\' (repeatable)' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand config" -l threads -d 'Compute on at most this many threads [default: one per core, up to 16]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand config" -l read-limit -d 'Read no faster than this, as in 50MiB/s or 3GB/min' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand config" -l request-limit -d 'Make no more than this many disk requests a second, as in 500/s' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand config" -l max-decompressed -d 'Do not decompress a batch to more than this [default: 128MiB]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand config" -l fail-on -d 'Exit with 1 if a finding has at least this severity [default: error for check and diff, otherwise never]' -r -f -a "warning\t''
error\t''
never\t''"
complete -c klogscan -n "__fish_klogscan_using_subcommand config" -l json -d 'Print one JSON document: times in epoch ms, sizes in bytes, unknown as null'
complete -c klogscan -n "__fish_klogscan_using_subcommand config" -l markdown -d 'Print Markdown, for a ticket or a pull request'
complete -c klogscan -n "__fish_klogscan_using_subcommand config" -s q -l quiet -d 'Print only the verdict'
complete -c klogscan -n "__fish_klogscan_using_subcommand config" -l all -d 'Show every row and finding, however long the report gets'
complete -c klogscan -n "__fish_klogscan_using_subcommand config" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l from -d 'Review a change: the folder or file of topic definitions as they are' -r -F
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l to -d 'Review a change: the definitions as they will be' -r -F
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l free -d 'List the ways to free this much space on the volume of PATH' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l rate -d 'Writes to the whole topic, in bytes as stored (2MiB/s) or in batches (1/min)' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l rates -d 'Read rates from a Prometheus or Grafana export, or from lines of TOPIC RATE [BATCH-SIZE]' -r -F
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l batch-size -d 'The size of one batch [default: as measured, else 16KiB]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l partitions -d 'Partitions of each topic [default: as defined, else 1]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l replicas -d 'The replication factor [default: as defined, else 1]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l brokers -d 'Brokers in the cluster [default: as defined, else the fewest that hold the replicas]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l live-size -d 'The size of a compacted topic with one value for each key' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l skew -d 'The busiest partitions take this multiple of the mean rate, as in 1.5x' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l spike -d 'Check the limits during a lasting spike of this multiple of the rate, as in 3x' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l daily-peak -d 'The rate peaks at this multiple of its mean once a day, and the mean stays the same' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l growth -d 'More traffic, at once (40%) or over time (5%/month); with a change, only after the change' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l horizon -d 'How far ahead to follow growth, and topics without a retention limit [default: 1y]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l filesystem -d 'Whether preallocated files take disk [default: non-sparse; with PATH, sparse unless the files show otherwise]' -r -f -a "sparse\t'Preallocated space takes no disk, as on ext4 and XFS'
non-sparse\t'Preallocated space takes disk, as on some network and Windows filesystems'"
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l outage -d 'The longest that a consumer may be down without losing records' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l deadline -d 'No record may stay on disk longer than this, under any traffic' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l keep-at-least -d 'No record may be deleted sooner than this' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l disk -d 'The disk that each broker has for these logs [default: as defined, or the size of the volumes read]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l headroom -d 'The part of each disk to keep free, as in 30%' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l policy -d 'Read deadlines, minimum retention and exceptions for each topic or glob from a YAML file' -r -F
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l max-files -l handles -d 'The file descriptors that a broker may open: its ulimit -n' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l max-maps -d 'The memory maps that a broker may have: its vm.max_map_count' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l config -d 'Read settings from a file, a folder or - (repeatable; the form is recognised)' -r -F
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l set -d 'Use this value, as in retention.ms=12h (repeatable, or joined by commas)' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l kafka-version -d 'The release whose defaults and ranges apply [default: what the input tells, else 4.4]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l now -d 'Evaluate at this time: RFC 3339, epoch ms, or `newest` for the newest mtime' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l topic -d 'Only topics that match, as in \'orders*\' (repeatable)' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l threads -d 'Compute on at most this many threads [default: one per core, up to 16]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l read-limit -d 'Read no faster than this, as in 50MiB/s or 3GB/min' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l request-limit -d 'Make no more than this many disk requests a second, as in 500/s' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l max-decompressed -d 'Do not decompress a batch to more than this [default: 128MiB]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l depth -d 'How much of PATH to read [default: batches if that is quick, else edges]' -r -f -a "edges\t'The indexes and the two ends of each segment'
batches\t'Every batch\'s header and checksum'
records\t'Decompress and parse every record too'"
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l fail-on -d 'Exit with 1 if a finding has at least this severity [default: error for check and diff, otherwise never]' -r -f -a "warning\t''
error\t''
never\t''"
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l html -d 'Also write the plan as one page, to a new file' -r -F
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -s i -l interactive -d 'Open a calculator in the terminal, which prints its command when it closes'
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l json -d 'Print one JSON document: times in epoch ms, sizes in bytes, unknown as null'
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l markdown -d 'Print Markdown, for a ticket or a pull request'
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -s q -l quiet -d 'Print only the verdict'
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l all -d 'Show every row and finding, however long the report gets'
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -l explain -d 'Show the arithmetic behind each figure'
complete -c klogscan -n "__fish_klogscan_using_subcommand plan" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c klogscan -n "__fish_klogscan_using_subcommand simulate" -l topic -d 'The topic whose settings to take from --config' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand simulate" -l preset -d 'Start from a built-in scenario' -r -f -a "slow-topic\t'12 hours of retention keep records for a week, since the segment stays open'
future-timestamp\t'One record from a wrong clock holds every later segment on disk'
traffic-spike\t'A burst between two retention checks takes the log far past retention.bytes'
crash\t'A broker that lost power: a torn batch, padded indexes, no shutdown marker'
hanging-transaction\t'A transaction that never ends stalls read_committed consumers'"
complete -c klogscan -n "__fish_klogscan_using_subcommand simulate" -l duration -d 'How long it runs, as in 10d' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand simulate" -l start -d 'The clock at its start: RFC 3339, epoch ms or `now` [default: 2026-01-01]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand simulate" -l end -d 'The clock at its end, in the same forms' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand simulate" -l set -d 'Set a topic setting, as in retention.ms=12h (repeatable, or joined by commas)' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand simulate" -l config -d 'Take the settings that the scenario does not give from a file, in any form (repeatable)' -r -F
complete -c klogscan -n "__fish_klogscan_using_subcommand simulate" -l change -d 'Alter settings on the way, as in 3d:segment.ms=1h (repeatable)' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand simulate" -l check-interval -d 'The time between retention checks [default: 5m]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand simulate" -l first-check -d 'The time of the first retention check [default: 30s]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand simulate" -l seed -d 'Decides jitter, random values and where faults fall [default: 0]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand simulate" -l every -d 'The time between batches, as in 1m' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand simulate" -l value-bytes -d 'The size of each record\'s value, as in 100 or 16KiB' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand simulate" -l values -d 'What values hold: x, text (partly compressible) or random [default: x]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand simulate" -l batch-records -d 'Records in each batch [default: 1]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand simulate" -l key-bytes -d 'Give records keys of this length' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand simulate" -l keys -d 'Repeat the keys after this many' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand simulate" -l timestamp-shift -d 'Put timestamps this far ahead of the clock, or behind it as in -30d' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand simulate" -l compression -d 'The producer\'s codec: none, gzip, snappy, lz4 or zstd [default: none]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand simulate" -l format -d 'The message format: v0, v1 or v2 [default: v2]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand simulate" -l total-bytes -d 'Stop the stream once it has added this much to the log, as in 1GiB' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand simulate" -l outage -d 'Add a consumer that stops reading for this long, and count the records that it loses' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand simulate" -l outage-at -d 'When it stops [default: at the start]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand simulate" -l read-rate -d 'How many records it can read in a second [default: any number]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand simulate" -l fail-on -d 'Exit with 1 if a finding has at least this severity [default: error for check and diff, otherwise never]' -r -f -a "warning\t''
error\t''
never\t''"
complete -c klogscan -n "__fish_klogscan_using_subcommand simulate" -l html -d 'Also write the report as one self-contained page' -r -F
complete -c klogscan -n "__fish_klogscan_using_subcommand simulate" -l json -d 'Print one JSON document: times in epoch ms, sizes in bytes, unknown as null'
complete -c klogscan -n "__fish_klogscan_using_subcommand simulate" -l markdown -d 'Print Markdown, for a ticket or a pull request'
complete -c klogscan -n "__fish_klogscan_using_subcommand simulate" -s q -l quiet -d 'Print only the verdict'
complete -c klogscan -n "__fish_klogscan_using_subcommand simulate" -l all -d 'Show every row and finding, however long the report gets'
complete -c klogscan -n "__fish_klogscan_using_subcommand simulate" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l topic -d 'The topic\'s name [default: scenario]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l topic-id -d 'The topic\'s id, from kafka-topics --describe: a KRaft broker sets aside any other' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l partition -d 'The number of the first partition [default: 0]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l partitions -d 'How many partitions get the traffic [default: 1]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l cluster-id -d 'Make OUT a log directory whose meta.properties names this cluster' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l node-id -d 'The node in meta.properties [default: 1]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l fault -d 'Damage the first partition, at a place that --seed decides (repeatable)' -r -f -a "torn-tail\t'The log ends inside its last batch'
zero-tail\t'Zeros follow the last batch'
garbage-tail\t'Random bytes follow the last batch'
flipped-bit\t'One bit of a batch\'s records is changed'
zeroed-page\t'One 4 KiB page of a segment is zeros'
bad-length\t'A batch claims to be longer than its file'
offsets-backwards\t'A batch repeats earlier offsets'
missing-segment\t'A segment in the middle of the log is gone'
stale-index\t'An offset index points beside its batches'
padded-index\t'A closed segment\'s indexes still end in zeros'
missing-index\t'A segment has neither of its indexes'
short-time-index\t'A time index has lost its last entries'
short-snapshot\t'The newest producer snapshot is cut short'
corrupt-snapshot\t'The newest snapshot fails its checksum'
corrupt-checkpoint\t'The leader epoch file is all zeros'
empty-metadata\t'partition.metadata is empty'
leftover-files\t'The cleaner has left a .cleaned file'
foreign-directory\t'lost+found lies beside the partitions'"
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l records -d 'Write these records in place of traffic: the JSON Lines of `dump`, or - for standard input' -r -F
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l preset -d 'Start from a built-in scenario' -r -f -a "slow-topic\t'12 hours of retention keep records for a week, since the segment stays open'
future-timestamp\t'One record from a wrong clock holds every later segment on disk'
traffic-spike\t'A burst between two retention checks takes the log far past retention.bytes'
crash\t'A broker that lost power: a torn batch, padded indexes, no shutdown marker'
hanging-transaction\t'A transaction that never ends stalls read_committed consumers'"
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l duration -d 'How long it runs, as in 10d' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l start -d 'The clock at its start: RFC 3339, epoch ms or `now` [default: 2026-01-01]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l end -d 'The clock at its end, in the same forms' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l set -d 'Set a topic setting, as in retention.ms=12h (repeatable, or joined by commas)' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l config -d 'Take the settings that the scenario does not give from a file, in any form (repeatable)' -r -F
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l change -d 'Alter settings on the way, as in 3d:segment.ms=1h (repeatable)' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l check-interval -d 'The time between retention checks [default: 5m]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l first-check -d 'The time of the first retention check [default: 30s]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l seed -d 'Decides jitter, random values and where faults fall [default: 0]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l every -d 'The time between batches, as in 1m' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l value-bytes -d 'The size of each record\'s value, as in 100 or 16KiB' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l values -d 'What values hold: x, text (partly compressible) or random [default: x]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l batch-records -d 'Records in each batch [default: 1]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l key-bytes -d 'Give records keys of this length' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l keys -d 'Repeat the keys after this many' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l timestamp-shift -d 'Put timestamps this far ahead of the clock, or behind it as in -30d' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l compression -d 'The producer\'s codec: none, gzip, snappy, lz4 or zstd [default: none]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l format -d 'The message format: v0, v1 or v2 [default: v2]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l total-bytes -d 'Stop the stream once it has added this much to the log, as in 1GiB' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l fail-on -d 'Exit with 1 if a finding has at least this severity [default: error for check and diff, otherwise never]' -r -f -a "warning\t''
error\t''
never\t''"
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l log-dir -d 'Make OUT a whole log directory, with checkpoints and the marker of a clean shutdown'
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l running -d 'Leave a log directory as a running or killed broker has it, with preallocated indexes'
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l keep-names -d 'Write each record to the partition that its line names'
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l renumber -d 'Give the records new offsets, from 0 up'
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l json -d 'Print one JSON document: times in epoch ms, sizes in bytes, unknown as null'
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l markdown -d 'Print Markdown, for a ticket or a pull request'
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -s q -l quiet -d 'Print only the verdict'
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -l all -d 'Show every row and finding, however long the report gets'
complete -c klogscan -n "__fish_klogscan_using_subcommand write" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c klogscan -n "__fish_klogscan_using_subcommand groups" -l offsets -d 'Take commits from the output of kafka-consumer-groups --describe, or - (repeatable)' -r -F
complete -c klogscan -n "__fish_klogscan_using_subcommand groups" -l group -d 'Only groups that match, as in \'billing*\' (repeatable)' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand groups" -l depth -d 'How closely to read the topics; __consumer_offsets is always read in full' -r -f -a "edges\t'The indexes and the two ends of each segment'
batches\t'Every batch\'s header and checksum'
records\t'Decompress and parse every record too'"
complete -c klogscan -n "__fish_klogscan_using_subcommand groups" -l config -d 'Read settings from a file, a folder or - (repeatable; the form is recognised)' -r -F
complete -c klogscan -n "__fish_klogscan_using_subcommand groups" -l set -d 'Use this value, as in retention.ms=12h (repeatable, or joined by commas)' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand groups" -l kafka-version -d 'The release whose defaults and ranges apply [default: what the input tells, else 4.4]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand groups" -l now -d 'Evaluate at this time: RFC 3339, epoch ms, or `newest` for the newest mtime' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand groups" -l topic -d 'Only topics that match, as in \'orders*\' (repeatable)' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand groups" -l threads -d 'Compute on at most this many threads [default: one per core, up to 16]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand groups" -l read-limit -d 'Read no faster than this, as in 50MiB/s or 3GB/min' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand groups" -l request-limit -d 'Make no more than this many disk requests a second, as in 500/s' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand groups" -l max-decompressed -d 'Do not decompress a batch to more than this [default: 128MiB]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand groups" -l fail-on -d 'Exit with 1 if a finding has at least this severity [default: error for check and diff, otherwise never]' -r -f -a "warning\t''
error\t''
never\t''"
complete -c klogscan -n "__fish_klogscan_using_subcommand groups" -l json -d 'Print one JSON document: times in epoch ms, sizes in bytes, unknown as null'
complete -c klogscan -n "__fish_klogscan_using_subcommand groups" -l markdown -d 'Print Markdown, for a ticket or a pull request'
complete -c klogscan -n "__fish_klogscan_using_subcommand groups" -s q -l quiet -d 'Print only the verdict'
complete -c klogscan -n "__fish_klogscan_using_subcommand groups" -l all -d 'Show every row and finding, however long the report gets'
complete -c klogscan -n "__fish_klogscan_using_subcommand groups" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c klogscan -n "__fish_klogscan_using_subcommand producers" -l depth -d 'How closely to read [default: batches if that is quick, else edges]' -r -f -a "edges\t'The indexes and the two ends of each segment'
batches\t'Every batch\'s header and checksum'
records\t'Decompress and parse every record too'"
complete -c klogscan -n "__fish_klogscan_using_subcommand producers" -l config -d 'Read settings from a file, a folder or - (repeatable; the form is recognised)' -r -F
complete -c klogscan -n "__fish_klogscan_using_subcommand producers" -l set -d 'Use this value, as in retention.ms=12h (repeatable, or joined by commas)' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand producers" -l kafka-version -d 'The release whose defaults and ranges apply [default: what the input tells, else 4.4]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand producers" -l now -d 'Evaluate at this time: RFC 3339, epoch ms, or `newest` for the newest mtime' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand producers" -l topic -d 'Only topics that match, as in \'orders*\' (repeatable)' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand producers" -l threads -d 'Compute on at most this many threads [default: one per core, up to 16]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand producers" -l read-limit -d 'Read no faster than this, as in 50MiB/s or 3GB/min' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand producers" -l request-limit -d 'Make no more than this many disk requests a second, as in 500/s' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand producers" -l max-decompressed -d 'Do not decompress a batch to more than this [default: 128MiB]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand producers" -l fail-on -d 'Exit with 1 if a finding has at least this severity [default: error for check and diff, otherwise never]' -r -f -a "warning\t''
error\t''
never\t''"
complete -c klogscan -n "__fish_klogscan_using_subcommand producers" -l json -d 'Print one JSON document: times in epoch ms, sizes in bytes, unknown as null'
complete -c klogscan -n "__fish_klogscan_using_subcommand producers" -l markdown -d 'Print Markdown, for a ticket or a pull request'
complete -c klogscan -n "__fish_klogscan_using_subcommand producers" -s q -l quiet -d 'Print only the verdict'
complete -c klogscan -n "__fish_klogscan_using_subcommand producers" -l all -d 'Show every row and finding, however long the report gets'
complete -c klogscan -n "__fish_klogscan_using_subcommand producers" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c klogscan -n "__fish_klogscan_using_subcommand compaction" -l key -d 'Follow this key, to show whether its values are erased (repeatable)' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand compaction" -l key-file -l keys -d 'Follow every key in this file, or in - (one on each line, up to 64 MiB)' -r -F
complete -c klogscan -n "__fish_klogscan_using_subcommand compaction" -l key-hex -d 'Follow a binary key, given in hexadecimal' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand compaction" -l key-base64 -d 'Follow a binary key, given in base64' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand compaction" -l schema -d 'Decode keys with this .avsc, .proto, descriptor set or registry export (repeatable)' -r -F
complete -c klogscan -n "__fish_klogscan_using_subcommand compaction" -l key-memory -d 'Hold keys in this much memory; more keys take more reads, and far more give an estimate' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand compaction" -l first-dirty-offset -d 'Take this as the cleaner\'s checkpoint, for a partition that was copied without it' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand compaction" -l depth -d 'How closely to read: below records, only the cleaner\'s choice is reported [default: records]' -r -f -a "edges\t'The indexes and the two ends of each segment'
batches\t'Every batch\'s header and checksum'
records\t'Decompress and parse every record too'"
complete -c klogscan -n "__fish_klogscan_using_subcommand compaction" -l config -d 'Read settings from a file, a folder or - (repeatable; the form is recognised)' -r -F
complete -c klogscan -n "__fish_klogscan_using_subcommand compaction" -l set -d 'Use this value, as in retention.ms=12h (repeatable, or joined by commas)' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand compaction" -l kafka-version -d 'The release whose defaults and ranges apply [default: what the input tells, else 4.4]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand compaction" -l now -d 'Evaluate at this time: RFC 3339, epoch ms, or `newest` for the newest mtime' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand compaction" -l topic -d 'Only topics that match, as in \'orders*\' (repeatable)' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand compaction" -l threads -d 'Compute on at most this many threads [default: one per core, up to 16]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand compaction" -l read-limit -d 'Read no faster than this, as in 50MiB/s or 3GB/min' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand compaction" -l request-limit -d 'Make no more than this many disk requests a second, as in 500/s' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand compaction" -l max-decompressed -d 'Do not decompress a batch to more than this [default: 128MiB]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand compaction" -l fail-on -d 'Exit with 1 if a finding has at least this severity [default: error for check and diff, otherwise never]' -r -f -a "warning\t''
error\t''
never\t''"
complete -c klogscan -n "__fish_klogscan_using_subcommand compaction" -l surviving-offsets -d 'Add every offset that is left after the next cleaning to the JSON'
complete -c klogscan -n "__fish_klogscan_using_subcommand compaction" -l json -d 'Print one JSON document: times in epoch ms, sizes in bytes, unknown as null'
complete -c klogscan -n "__fish_klogscan_using_subcommand compaction" -l markdown -d 'Print Markdown, for a ticket or a pull request'
complete -c klogscan -n "__fish_klogscan_using_subcommand compaction" -s q -l quiet -d 'Print only the verdict'
complete -c klogscan -n "__fish_klogscan_using_subcommand compaction" -l all -d 'Show every row and finding, however long the report gets'
complete -c klogscan -n "__fish_klogscan_using_subcommand compaction" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c klogscan -n "__fish_klogscan_using_subcommand salvage" -l config -d 'Read settings from a file, a folder or - (repeatable; the form is recognised)' -r -F
complete -c klogscan -n "__fish_klogscan_using_subcommand salvage" -l set -d 'Use this value, as in retention.ms=12h (repeatable, or joined by commas)' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand salvage" -l kafka-version -d 'The release whose defaults and ranges apply [default: what the input tells, else 4.4]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand salvage" -l now -d 'Evaluate at this time: RFC 3339, epoch ms, or `newest` for the newest mtime' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand salvage" -l topic -d 'Only topics that match, as in \'orders*\' (repeatable)' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand salvage" -l threads -d 'Compute on at most this many threads [default: one per core, up to 16]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand salvage" -l read-limit -d 'Read no faster than this, as in 50MiB/s or 3GB/min' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand salvage" -l request-limit -d 'Make no more than this many disk requests a second, as in 500/s' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand salvage" -l max-decompressed -d 'Do not decompress a batch to more than this [default: 128MiB]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand salvage" -l fail-on -d 'Exit with 1 if a finding has at least this severity [default: error for check and diff, otherwise never]' -r -f -a "warning\t''
error\t''
never\t''"
complete -c klogscan -n "__fish_klogscan_using_subcommand salvage" -s n -l dry-run -d 'Say what would be kept and lost, and write nothing'
complete -c klogscan -n "__fish_klogscan_using_subcommand salvage" -l json -d 'Print one JSON document: times in epoch ms, sizes in bytes, unknown as null'
complete -c klogscan -n "__fish_klogscan_using_subcommand salvage" -l markdown -d 'Print Markdown, for a ticket or a pull request'
complete -c klogscan -n "__fish_klogscan_using_subcommand salvage" -s q -l quiet -d 'Print only the verdict'
complete -c klogscan -n "__fish_klogscan_using_subcommand salvage" -l all -d 'Show every row and finding, however long the report gets'
complete -c klogscan -n "__fish_klogscan_using_subcommand salvage" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c klogscan -n "__fish_klogscan_using_subcommand diff" -l key-memory -d 'Hold the keys of unevenly compacted logs in this much memory; more keys take more reads' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand diff" -l config -d 'Read settings from a file, a folder or - (repeatable; the form is recognised)' -r -F
complete -c klogscan -n "__fish_klogscan_using_subcommand diff" -l set -d 'Use this value, as in retention.ms=12h (repeatable, or joined by commas)' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand diff" -l kafka-version -d 'The release whose defaults and ranges apply [default: what the input tells, else 4.4]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand diff" -l now -d 'Evaluate at this time: RFC 3339, epoch ms, or `newest` for the newest mtime' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand diff" -l topic -d 'Only topics that match, as in \'orders*\' (repeatable)' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand diff" -l threads -d 'Compute on at most this many threads [default: one per core, up to 16]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand diff" -l read-limit -d 'Read no faster than this, as in 50MiB/s or 3GB/min' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand diff" -l request-limit -d 'Make no more than this many disk requests a second, as in 500/s' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand diff" -l max-decompressed -d 'Do not decompress a batch to more than this [default: 128MiB]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand diff" -l fail-on -d 'Exit with 1 if a finding has at least this severity [default: error for check and diff, otherwise never]' -r -f -a "warning\t''
error\t''
never\t''"
complete -c klogscan -n "__fish_klogscan_using_subcommand diff" -l json -d 'Print one JSON document: times in epoch ms, sizes in bytes, unknown as null'
complete -c klogscan -n "__fish_klogscan_using_subcommand diff" -l markdown -d 'Print Markdown, for a ticket or a pull request'
complete -c klogscan -n "__fish_klogscan_using_subcommand diff" -s q -l quiet -d 'Print only the verdict'
complete -c klogscan -n "__fish_klogscan_using_subcommand diff" -l all -d 'Show every row and finding, however long the report gets'
complete -c klogscan -n "__fish_klogscan_using_subcommand diff" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c klogscan -n "__fish_klogscan_using_subcommand history" -l since -d 'Only events at or after this time: RFC 3339, epoch ms, or an age such as 2h' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand history" -l until -d 'Only events at or before this time' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand history" -l utc-offset -d 'The time zone of logs that do not show theirs, as in +02:00' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand history" -l now -d 'Evaluate at this time: RFC 3339, epoch ms, or `newest` for the newest mtime' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand history" -l topic -d 'Only topics that match, as in \'orders*\' (repeatable)' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand history" -l threads -d 'Compute on at most this many threads [default: one per core, up to 16]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand history" -l read-limit -d 'Read no faster than this, as in 50MiB/s or 3GB/min' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand history" -l request-limit -d 'Make no more than this many disk requests a second, as in 500/s' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand history" -l max-decompressed -d 'Do not decompress a batch to more than this [default: 128MiB]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand history" -l fail-on -d 'Exit with 1 if a finding has at least this severity [default: error for check and diff, otherwise never]' -r -f -a "warning\t''
error\t''
never\t''"
complete -c klogscan -n "__fish_klogscan_using_subcommand history" -l html -d 'Also write the timeline as one self-contained page' -r -F
complete -c klogscan -n "__fish_klogscan_using_subcommand history" -l json -d 'Print one JSON document: times in epoch ms, sizes in bytes, unknown as null'
complete -c klogscan -n "__fish_klogscan_using_subcommand history" -l markdown -d 'Print Markdown, for a ticket or a pull request'
complete -c klogscan -n "__fish_klogscan_using_subcommand history" -s q -l quiet -d 'Print only the verdict'
complete -c klogscan -n "__fish_klogscan_using_subcommand history" -l all -d 'Show every row and finding, however long the report gets'
complete -c klogscan -n "__fish_klogscan_using_subcommand history" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c klogscan -n "__fish_klogscan_using_subcommand bundle" -s o -l output -d 'The new file to write, or - for standard output' -r -F
complete -c klogscan -n "__fish_klogscan_using_subcommand bundle" -l depth -d 'How closely to read [default: batches if that is quick, else edges]' -r -f -a "edges\t'The indexes and the two ends of each segment'
batches\t'Every batch\'s header and checksum'
records\t'Decompress and parse every record too'"
complete -c klogscan -n "__fish_klogscan_using_subcommand bundle" -l config -d 'Pack the settings in this file too: those that bear on the logs, and so no secret (repeatable)' -r -F
complete -c klogscan -n "__fish_klogscan_using_subcommand bundle" -l kafka-version -d 'The broker\'s release, where neither the disk nor --config tells it' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand bundle" -l key-file -d 'Read the secret key to the pseudonyms from this file' -r -F
complete -c klogscan -n "__fish_klogscan_using_subcommand bundle" -l names -d 'Write each pseudonym and its true name to this new file, for you to keep' -r -F
complete -c klogscan -n "__fish_klogscan_using_subcommand bundle" -l now -d 'Evaluate at this time: RFC 3339, epoch ms, or `newest` for the newest mtime' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand bundle" -l topic -d 'Only topics that match, as in \'orders*\' (repeatable)' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand bundle" -l threads -d 'Compute on at most this many threads [default: one per core, up to 16]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand bundle" -l read-limit -d 'Read no faster than this, as in 50MiB/s or 3GB/min' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand bundle" -l request-limit -d 'Make no more than this many disk requests a second, as in 500/s' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand bundle" -l max-decompressed -d 'Do not decompress a batch to more than this [default: 128MiB]' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand bundle" -l fail-on -d 'Exit with 1 if a finding has at least this severity [default: error for check and diff, otherwise never]' -r -f -a "warning\t''
error\t''
never\t''"
complete -c klogscan -n "__fish_klogscan_using_subcommand bundle" -l pseudonyms -d 'Replace the names of topics, groups and paths with pseudonyms'
complete -c klogscan -n "__fish_klogscan_using_subcommand bundle" -l json -d 'Print one JSON document: times in epoch ms, sizes in bytes, unknown as null'
complete -c klogscan -n "__fish_klogscan_using_subcommand bundle" -l markdown -d 'Print Markdown, for a ticket or a pull request'
complete -c klogscan -n "__fish_klogscan_using_subcommand bundle" -s q -l quiet -d 'Print only the verdict'
complete -c klogscan -n "__fish_klogscan_using_subcommand bundle" -l all -d 'Show every row and finding, however long the report gets'
complete -c klogscan -n "__fish_klogscan_using_subcommand bundle" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c klogscan -n "__fish_klogscan_using_subcommand explain" -l kafka-version -d 'The Kafka release whose defaults are shown' -r
complete -c klogscan -n "__fish_klogscan_using_subcommand explain" -l json -d 'Print one JSON document'
complete -c klogscan -n "__fish_klogscan_using_subcommand explain" -s h -l help -d 'Print help'
complete -c klogscan -n "__fish_klogscan_using_subcommand help; and not __fish_seen_subcommand_from scan check dump config plan simulate write groups producers compaction salvage diff history bundle explain help" -f -a "scan" -d 'What is here, why is it still here, and when will it be deleted?'
complete -c klogscan -n "__fish_klogscan_using_subcommand help; and not __fish_seen_subcommand_from scan check dump config plan simulate write groups producers compaction salvage diff history bundle explain help" -f -a "check" -d 'Is it intact, and what will the broker do with it at its next start?'
complete -c klogscan -n "__fish_klogscan_using_subcommand help; and not __fish_seen_subcommand_from scan check dump config plan simulate write groups producers compaction salvage diff history bundle explain help" -f -a "dump" -d 'What is in these files?'
complete -c klogscan -n "__fish_klogscan_using_subcommand help; and not __fish_seen_subcommand_from scan check dump config plan simulate write groups producers compaction salvage diff history bundle explain help" -f -a "config" -d 'Which settings govern this topic, and where does each come from?'
complete -c klogscan -n "__fish_klogscan_using_subcommand help; and not __fish_seen_subcommand_from scan check dump config plan simulate write groups producers compaction salvage diff history bundle explain help" -f -a "plan" -d 'What will these settings, or this change, cost?'
complete -c klogscan -n "__fish_klogscan_using_subcommand help; and not __fish_seen_subcommand_from scan check dump config plan simulate write groups producers compaction salvage diff history bundle explain help" -f -a "simulate" -d 'Which rolls and deletions happen, and when?'
complete -c klogscan -n "__fish_klogscan_using_subcommand help; and not __fish_seen_subcommand_from scan check dump config plan simulate write groups producers compaction salvage diff history bundle explain help" -f -a "write" -d 'Make the files that a broker would have made'
complete -c klogscan -n "__fish_klogscan_using_subcommand help; and not __fish_seen_subcommand_from scan check dump config plan simulate write groups producers compaction salvage diff history bundle explain help" -f -a "groups" -d 'Which consumer groups lose unread data?'
complete -c klogscan -n "__fish_klogscan_using_subcommand help; and not __fish_seen_subcommand_from scan check dump config plan simulate write groups producers compaction salvage diff history bundle explain help" -f -a "producers" -d 'Which transaction hangs, and which producers pile up?'
complete -c klogscan -n "__fish_klogscan_using_subcommand help; and not __fish_seen_subcommand_from scan check dump config plan simulate write groups producers compaction salvage diff history bundle explain help" -f -a "compaction" -d 'Why is this not compacted, and is this key really erased?'
complete -c klogscan -n "__fish_klogscan_using_subcommand help; and not __fish_seen_subcommand_from scan check dump config plan simulate write groups producers compaction salvage diff history bundle explain help" -f -a "salvage" -d 'Copy all that is readable to a partition that a broker loads'
complete -c klogscan -n "__fish_klogscan_using_subcommand help; and not __fish_seen_subcommand_from scan check dump config plan simulate write groups producers compaction salvage diff history bundle explain help" -f -a "diff" -d 'Where do these replicas disagree?'
complete -c klogscan -n "__fish_klogscan_using_subcommand help; and not __fish_seen_subcommand_from scan check dump config plan simulate write groups producers compaction salvage diff history bundle explain help" -f -a "history" -d 'What deleted my data, and when?'
complete -c klogscan -n "__fish_klogscan_using_subcommand help; and not __fish_seen_subcommand_from scan check dump config plan simulate write groups producers compaction salvage diff history bundle explain help" -f -a "bundle" -d 'Pack the evidence for a support case, without keys, values or headers'
complete -c klogscan -n "__fish_klogscan_using_subcommand help; and not __fish_seen_subcommand_from scan check dump config plan simulate write groups producers compaction salvage diff history bundle explain help" -f -a "explain" -d 'What does this finding mean, and what should I do?'
complete -c klogscan -n "__fish_klogscan_using_subcommand help; and not __fish_seen_subcommand_from scan check dump config plan simulate write groups producers compaction salvage diff history bundle explain help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
