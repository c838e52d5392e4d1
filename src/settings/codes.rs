//! The kinds of finding about settings themselves.

use crate::findings::Code;

/// A topic key in a broker's configuration.
pub const TOPIC_KEY_AT_BROKER_LEVEL: Code = Code {
    name: "topic-key-at-broker-level",
    summary: "A topic's key is set on a broker, where it has no effect",
    meaning: "Most settings have one name on a topic and another on a broker: segment.ms is \
              log.roll.ms there, and retention.ms is log.retention.ms. A broker ignores keys that \
              it does not know, without an error, so topics keep the default. klogscan ignores \
              the key too.",
    action: "Rename the key to the broker's own, which the finding names, and restart the broker. \
             Or set it without a restart, as a cluster-wide default or on each topic.",
};

/// A value that a stronger one overrules.
pub const SHADOWED_SETTING: Code = Code {
    name: "shadowed-setting",
    summary: "A value has no effect, because a stronger source sets the same thing",
    meaning: "A topic override beats a broker's dynamic setting, which beats the dynamic cluster \
              default, which beats server.properties. Within one of these, milliseconds beat \
              minutes, which beat hours, and the last line wins. Dynamic settings survive \
              restarts and appear in no file, so an edit to server.properties can change nothing \
              at all.",
    action: "Change the value that wins, or remove it so that the other applies. `klogscan \
             config` shows every value with those that it beat.",
};

/// A value or key that Kafka rejects.
pub const INVALID_SETTING: Code = Code {
    name: "invalid-setting",
    summary: "Kafka would refuse this setting",
    meaning: "The value is of the wrong type, out of range for this release, or in conflict with \
              another. A broker with such a value in its file does not start, and a topic is not \
              created or altered. Kafka takes no units, and no 2.197152e+07, which Helm makes of \
              a large bare number. A value that no release takes is left out of klogscan's \
              verdicts; one that another release takes is used.",
    action: "Correct the value. In Helm values, put large numbers in quotes. If the broker is of \
             another release, name it with --kafka-version.",
};

/// A key that is probably misspelt.
pub const UNKNOWN_SETTING: Code = Code {
    name: "unknown-setting",
    summary: "A key is misspelt, or is not one that Kafka has here",
    meaning: "A broker ignores an unknown key in its own configuration, so the default stays in \
              force. On a topic, Kafka refuses it, along with the rest of that request. Vendors' \
              builds have keys of their own, so only keys that resemble Kafka's are more than a \
              note.",
    action: "Use the key that the finding suggests.",
};

/// A known key behind a comment mark.
pub const COMMENTED_OUT_SETTING: Code = Code {
    name: "commented-out-setting",
    summary: "A setting is only there as a comment",
    meaning: "The stock server.properties shows log.retention.bytes and others behind a #. In the \
              output of grep such a line is easily taken for the value in force.",
    action: "Nothing, unless it was meant to apply. Then remove the # and restart the broker.",
};

/// A file that differs from what the broker has.
pub const CONFIG_NOT_RUNNING: Code = Code {
    name: "config-not-running",
    summary: "A file says one thing, and the broker has another",
    meaning: "The metadata log, or a broker's own report, has another value than a file that was \
              given. For a proposed change that is as it should be. Otherwise the file is not in \
              use: the container was restarted but not recreated, an operator writes the real \
              file, or the change was never applied.",
    action: "If the file should be in force, apply it. To judge by what runs, leave the file out.",
};

/// Input that was passed over.
pub const SKIPPED_INPUT: Code = Code {
    name: "skipped-input",
    summary: "Part of a --config input could not be used",
    meaning: "A value is a placeholder or a variable, a reference leads to another file, or a \
              line is in no known form. The verdicts are made without it.",
    action: "Give the rendered file, as from `helm template` or `docker compose config`, or add \
             the value with --set.",
};
