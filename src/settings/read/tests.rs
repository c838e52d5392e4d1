//! Each form, as people paste it.

use crate::settings::{Ignored, RemarkKind, Settings, Unread};

const HOUR: &str = "3600000";

#[track_caller]
fn read(text: &str) -> Settings {
    let mut settings = Settings::default();
    settings.read_text("paste", text).unwrap_or_else(|error| panic!("{error}:\n{text}"));
    for remark in settings.remarks(None) {
        let is_note = matches!(
            remark.kind,
            RemarkKind::Overruled(_)
                | RemarkKind::Ignored(Ignored::CommentedOut { .. })
                | RemarkKind::Unread(Unread::AsCreated | Unread::Lines { key: None, .. })
        );
        assert!(is_note, "{remark:?}\n{text}");
    }
    settings
}

/// The value and the source of a setting.
fn setting(settings: &Settings, topic: &str, key: &str) -> (String, String) {
    let resolved = settings.resolve(Some(topic), None);
    let setting = resolved.get(key).unwrap();
    (setting.value().to_owned(), setting.source())
}

#[test]
fn forms_that_give_a_broker_an_hour() {
    for text in [
        "log.retention.hours=1",
        "log.retention.hours 1\nlog.dirs=C:\\users\\kafka",
        "log.retention.hours : 1",
        "log.retention.hours: 1\n    log.segment.bytes: 2000000",
        "log.retention.ms=3600\\\n    000",
        "$ grep -n retention config/*\nconfig/server.properties:104:#log.retention.hours=9\n\
         config/server.properties:105:log.retention.hours=1",
        "```properties\n\x1b[01;31mlog.retention\x1b[m.hours=1\n...\n```",
        "> log.retention.minutes=60",
        "kafka-1  | [2026-03-02 09:41:00,123] INFO KafkaConfig values: \n\
         kafka-1  | \tlog.cleanup.policy = [delete]\n...\nkafka-1  | \tlog.retention.hours = 1\n\
         kafka-1  | \tlog.retention.ms = null\nkafka-1  |  (kafka.server.KafkaConfig)",
        "{\"log\":\"INFO KafkaConfig values: \\n\"}\n{\"log\":\"\\u0009log.retention.hours = 1\\n\"}",
        "INFO KafkaConfig values:  broker.id = 1 log.retention.hours = 1 log.retention.ms = null (kafka.server.KafkaConfig)",
        "INFO KafkaConfig values:\n\tlog.retention.ms = 5\nINFO KafkaConfig values:\n\
         \tlog.retention.hours = 1\nINFO OtherConfig values:\n\tlog.retention.ms = 7",
        "\tlog.retention.hours = 1\n\tlog.retention.minutes = null",
        "log.retention.hours = 1\n\tlog.retention.minutes = null",
        "export KAFKA_LOG_RETENTION_HOURS=\"1\" # short",
        "ENV KAFKA_CFG_LOG_RETENTION_HOURS=1",
        "docker run -d \\\n  --env=KAFKA_NODE_ID=1 \\\n  -e 'KAFKA_LOG_RETENTION_HOURS=1' apache/kafka",
        "KAFKA_LOG_RETENTION_HOURS: '1' # short",
        "- KAFKA_CFG_LOG_RETENTION_HOURS=${HOURS:-1}",
        "x-common: &common\n  KAFKA_LOG_RETENTION_HOURS: 1\nservices:\n  kafka:\n    environment:\n      \
         <<: *common\n      KAFKA_NODE_ID: 1\n  app:\n    environment:\n      KAFKA_COMPRESSION_TYPE: none",
        "kind: StatefulSet\nspec:\n  containers:\n  - name: kafka\n    env:\n    \
         - name: KAFKA_LOG_RETENTION_HOURS\n      value: \"1\"\n    - name: KAFKA_PASSWORD\n      valueFrom: {}",
        "    Environment:\n      KAFKA_LOG_RETENTION_HOURS:  1\n      PASSWORD:  <set to the key 'a' in secret 'b'>  Optional: false",
        "[{\"Config\": {\"Env\": [\"PATH=/bin\", \"KAFKA_LOG_RETENTION_HOURS=1\"]}}]",
        "kind: ConfigMap\ndata:\n  server.properties: |\n    broker.id=1\n    log.retention.hours=1\n",
        "kafka-server-start.sh server.properties --override log.retention.hours=1",
        "kafka:\n  logRetentionHours: 1\n  logRetentionBytes: _1073741824",
        "controller:\n  extraConfig: |\n    log.retention.hours=1\n",
        "cp-kafka:\n  configurationOverrides:\n    \"log.retention.hours\": 1",
        "    config:\n      log.retention.hours: 1\n      ...\n",
        "\"config\": {\n\t\"log.retention.hours\": 1,\n\t\"num.partitions\": 3\n},",
        "resource \"aws_msk_configuration\" \"a\" {\n  name = \"a\"\n  server_properties = <<END\nlog.retention.hours = 1\nEND\n}",
        "All configs for topic t are:\n  retention.ms=3600000 sensitive=false synonyms={}",
        "All configs for broker 1 are:\n  log.retention.hours=1\n  log.retention.ms=null",
        "[{\"name\": \"retention.ms\", \"value\": \"3600000\", \"source\": \"STATIC_BROKER_CONFIG\"}]",
    ] {
        let (value, source) = setting(&read(text), "t", "retention.ms");
        assert!(value == HOUR && source.starts_with("static"), "{value} from {source}:\n{text}");
    }
}

#[test]
fn forms_that_give_one_topic_an_hour_and_both_policies() {
    for text in [
        "Configs for topic 't' are cleanup.policy=compact,delete,retention.ms=3600000",
        "Dynamic configs for topic t are:\n  cleanup.policy=compact,delete\n  retention.ms=3600000",
        "[kafka@k-0 kafka]$ bin/kafka-configs.sh --describe --all --topic t | grep -e ms -e policy\n\
         cleanup.policy=compact,delete sensitive=false\nretention.ms=3600000 sensitive=false",
        "Topic:t\tPartitionCount:3\tReplicationFactor:2\tConfigs:cleanup.policy=compact,delete,retention.ms=3600000",
        "$ kafka-configs.sh --alter --entity-type topics \\\n> --entity-name t \\\n\
         > --add-config ‘cleanup.policy=[compact,delete],retention.ms=3600000’\nCompleted updating config for topic t.",
        "# docker exec k sh -c \"kafka-topics --create --topic=t --config retention.ms=3600000 --config cleanup.policy=compact,delete\"",
        "C:\\kafka>bin\\windows\\kafka-topics.bat --create --topic t ^\n --config retention.ms=3600000 --config cleanup.policy=compact,delete",
        "services:\n  init:\n    command: [kafka-topics, --create, --topic, t, --config, retention.ms=3600000, --config, 'cleanup.policy=compact,delete']",
        "KAFKA_CREATE_TOPICS: \"a:1:1,t:3:2:compact,delete --config=retention.ms=3600000\"",
        "INFO Created log for partition [t,0] in /data with properties {cleanup.policy -> [compact,delete], retention.ms -> 3600000}. (kafka.log.LogManager)",
        "$ kubectl get kt -o yaml\nkind: List\nitems:\n- kind: KafkaTopic\n  metadata: {name: other}\n  spec:\n    \
         topicName: t\n    config:\n      retention.ms: 3600000\n      cleanup.policy: compact,delete",
        "kind: KafkaUser\n---\n---\nkind: KafkaTopic\nmetadata:\n  name: t\nspec:\n  config:\n    \
         retention.ms: \"3600000\"\n    cleanup.policy: [compact, delete]",
        "{\"kind\":\"KafkaTopic\",\"metadata\":{\"name\":\"t\"},\"spec\":{\"config\":{\"retention.ms\":3600000,\"cleanup.policy\":\"compact,delete\"}}}",
        "provisioning:\n  topics:\n  - name: t\n    config: {retention.ms: 3600000, cleanup.policy: 'compact,delete'}",
        "topics:\n  t:\n    configs: {retention.ms: 3600000, cleanup.policy: 'compact,delete'}",
        "resource \"kafka_topic\" \"x\" {\n  name = \"t\" // {\n  config = {\n    \
         \"retention.ms\" = 86400000 / 8 / 3 # an hour\n    \"cleanup.policy\" = \"compact,delete\"\n  }\n}",
        "asyncapi: 2.6.0\nchannels:\n  t:\n    bindings:\n      kafka:\n        topicConfiguration:\n          \
         retention.ms: 3600000\n          cleanup.policy: [compact, delete]\n          confluent.key.schema.validation: true",
        "asyncapi: 3.0.0\nchannels:\n  id:\n    address: t\n    bindings: {$ref: '#/components/b'}\ncomponents:\n  \
         b: {kafka: {topicConfiguration: {retention.ms: 3600000, cleanup.policy: [compact, delete]}}}",
        "{\"data\": [{\"topic_name\": \"t\", \"name\": \"retention.ms\", \"value\": \"3600000\", \"source\": \"DYNAMIC_TOPIC_CONFIG\"},\n\
         {\"topic_name\": \"t\", \"name\": \"cleanup.policy\", \"value\": \"compact,delete\"}]}",
    ] {
        let settings = read(text);
        assert_eq!(setting(&settings, "t", "retention.ms").0, HOUR, "{text}");
        assert_eq!(setting(&settings, "t", "cleanup.policy").0, "compact,delete", "{text}");
        assert_eq!(setting(&settings, "other", "retention.ms").0, "604800000", "{text}");
    }
}

#[test]
fn a_paste_that_lost_its_topic_applies_to_all_but_kafkas_own() {
    for text in [
        "retention.ms=3600000",
        "segment.ms=5,retention.ms=3600000",
        "  retention.ms=3600000 sensitive=false synonyms={DYNAMIC_TOPIC_CONFIG:retention.ms=3600000}",
        "  retention.ms=3600000 sensitive=false synonyms={DYNAMIC_TOPIC_CO",
        "spec:\n  partitions: 3\n  config:\n    retention.ms: 3600000",
        "\"retention.ms\" = 60 * 60 * 1000",
        "{retention.ms -> 3600000, segment.ms -> 5}",
        "kafka-topics.sh --alter --topic <topic name> --config retention.ms=3600000",
    ] {
        let settings = read(text);
        assert_eq!(setting(&settings, "t", "retention.ms").0, HOUR, "{text}");
        assert_eq!(setting(&settings, "__share_group_state", "retention.ms").0, "-1", "{text}");
    }
}

#[test]
fn partitions_and_replicas_are_kept() {
    for text in [
        "Topic: t\tTopicId: x\tPartitionCount: 3\tReplicationFactor: 2\tConfigs: ",
        "kafka-topics --create --topic t --partitions 3 --replication-factor 2",
        "KAFKA_CREATE_TOPICS=t:3:2",
        "// exported\n{\"topic\": \"t\", \"note\": \"\\ud83d\\ude00\",\n\t\"partitions\": 3.0, \"replicas\": 2}",
        "kind: KafkaTopic\nmetadata: {name: t}\nspec: {partitions: 3, replicas: 2}",
        "asyncapi: 3.0.0\nchannels: {t: {address: null, bindings: {kafka: {partitions: 3, replicas: 2}}}}",
        "resource \"kafka_topic\" \"x\" {\n name = \"t\"\n partitions = 3\n replication_factor = 2\n}",
    ] {
        let settings = read(text);
        let counts = settings.topic("t").map(|topic| (topic.partitions, topic.replicas));
        assert_eq!(counts, Some((Some(3), Some(2))), "{text}");
    }
}

#[test]
fn each_broker_of_a_compose_file_has_its_own() {
    let broker = |id| {
        format!("  k{id}:\n    environment: {{KAFKA_NODE_ID: {id}, KAFKA_LOG_ROLL_MS: {id}}}\n")
    };
    let settings = read(&format!("services:\n{}{}", broker(1), broker(2)));
    assert_eq!([1, 2].map(|id| settings.resolve(None, Some(id)).log.segment_ms), [1, 2]);
}

#[test]
fn the_old_timestamp_limit_stands_in_for_the_new_ones() {
    let log = read("INFO KafkaConfig values:\n\tlog.message.timestamp.difference.max.ms = 5")
        .resolve(None, None)
        .log;
    assert_eq!((log.timestamp_before_max_ms, log.timestamp_after_max_ms), (5, 5));
}

#[test]
fn any_jumble_of_the_forms_is_read_or_refused() {
    const PIECES: &[&str] = &[
        "\n",
        "\n  ",
        "\n- ",
        "\t",
        " ",
        "=",
        ": ",
        ",",
        "{",
        "}",
        "[",
        "]",
        "\"",
        "'",
        "\\",
        "#",
        "é",
        "retention.ms",
        "log.roll.hours",
        "cleanup.policy",
        "KAFKA_LOG_ROLL_MS",
        "-9",
        "1e99",
        "99999999999999999999999999999999999999999",
        "kind: KafkaTopic",
        "spec",
        "config",
        "&a ",
        "*a",
        "<<",
        "<<E",
        "$ref",
        "asyncapi: 3",
        "channels",
        "a = {\n",
        "(",
        "/",
        " sensitive=",
        " synonyms={",
        "DEFAULT_CONFIG:",
        "All configs for topic t are:",
        "Topic: t Partition",
        "Configs:",
        " -> ",
        "kafka-configs --alter --topic t --add-config ",
        "INFO KafkaConfig values:",
        "KAFKA_CREATE_TOPICS=",
    ];
    let mut random = fastrand::Rng::with_seed(4);
    let mut accepted = 0;
    for _ in 0..1000 {
        let text: String =
            (0..random.usize(1..14)).map(|_| PIECES[random.usize(..PIECES.len())]).collect();
        let mut settings = Settings::default();
        if settings.read_text("paste", &text).is_ok() {
            accepted += 1;
            assert!(settings.resolve(Some("t"), None).log.segment_ms >= 1, "{text}");
            settings.remarks(None);
        }
    }
    assert!(accepted > 30, "only {accepted} jumbles reached the settings");
}
