//! Container images, and the key that each makes of a variable.

use crate::base::pattern;
use crate::base::yaml::Node;
use crate::settings::keys::Spelling;

/// The images whose rules are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Image {
    Apache,
    Bitnami,
    Confluent,
    Wurstmeister,
}

impl Image {
    /// The first such image that a text names.
    pub fn find(text: &str) -> Option<Self> {
        let name = pattern!(
            r#"(apache|bitnami(?:legacy|secure)?|wurstmeister)/kafka(?:-native)?(?:[:@\s"']|$)|(confluent)inc/(?:cp-kafka|cp-server|cp-enterprise-kafka|confluent-local)(?:[:@\s"']|$)"#
        );
        let found = name.captures(text)?;
        Some(match found.get(1).map(|vendor| vendor.as_str()) {
            Some("apache") => Self::Apache,
            Some("wurstmeister") => Self::Wurstmeister,
            Some(_) => Self::Bitnami,
            None => Self::Confluent,
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Apache => "apache/kafka",
            Self::Bitnami => "Bitnami",
            Self::Confluent => "Confluent",
            Self::Wurstmeister => "wurstmeister/kafka",
        }
    }

    /// Whether the image reads the variable `name`, which stands for `key`.
    pub fn reads(self, name: &str, key: &str) -> bool {
        match (self, key) {
            (_, "create.topics") => self == Self::Wurstmeister,
            (_, "cluster.id") => (self == Self::Bitnami) == name.starts_with("KAFKA_"),
            (Self::Bitnami, _) => name.starts_with("KAFKA_CFG_") || BITNAMI_PLAIN.contains(&key),
            _ => !name.starts_with("KAFKA_CFG_"),
        }
    }

    /// The variable that sets `key` in this image.
    pub fn variable(self, key: &str) -> Option<String> {
        let key = Spelling::of_broker(key)
            .map(|key| key.name)
            .or((key == "log.dirs").then_some("log.dirs"))?;
        let prefix = if self == Self::Bitnami { "KAFKA_CFG_" } else { "KAFKA_" };
        Some(format!("{prefix}{}", key.replace('.', "_").to_ascii_uppercase()))
    }
}

/// What is known about the container that some variables are for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Container {
    /// `None` for an unknown image, which is taken to read both `KAFKA_*` and `KAFKA_CFG_*`.
    pub image: Option<Image>,
    pub tmp_is_volume: bool,
}

impl Container {
    /// The container that a map describes: a compose service, a pod's container, `docker inspect`.
    pub fn of(node: &Node) -> Option<Self> {
        let image = node.field(&["image", "Image"])?;
        let mounts = ["volumes", "volumeMounts", "Mounts"]
            .iter()
            .filter_map(|key| node.get(key))
            .flat_map(Node::items);
        let mut paths = mounts.flat_map(|mount| {
            mount
                .entries()
                .filter_map(|(_, value)| value.text().map(str::to_owned))
                .chain(mount.text().map(|it| it.split(':').nth(1).unwrap_or(it).to_owned()))
        });
        Some(Self {
            image: Image::find(image),
            tmp_is_volume: paths.any(|path| path.starts_with("/tmp")),
        })
    }

    /// Whether Kafka's own default applies without `log.dirs`. Other images set a directory.
    pub fn leaves_log_dir_unset(self) -> bool {
        self.image == Some(Image::Apache)
    }
}

/// The broker key that a variable stands for: `_` is a dot, `__` an underscore, `___` a hyphen.
pub fn key(variable: &str) -> Option<String> {
    if variable == "CLUSTER_ID" || variable == "KAFKA_KRAFT_CLUSTER_ID" {
        return Some("cluster.id".to_owned());
    }
    let name = variable.strip_prefix("KAFKA_CFG_").or_else(|| variable.strip_prefix("KAFKA_"))?;
    let parts = name.replace("___", "-").to_ascii_lowercase();
    Some(parts.split("__").map(|part| part.replace('_', ".")).collect::<Vec<_>>().join("_"))
}

/// The keys that Bitnami's image also reads without `CFG_`, as far as klogscan uses them.
pub const BITNAMI_PLAIN: [&str; 20] = [
    "advertised.listeners",
    "broker.id",
    "controller.quorum.voters",
    "default.replication.factor",
    "listeners",
    "log.dirs",
    "log.flush.interval.messages",
    "log.flush.interval.ms",
    "log.message.format.version",
    "log.retention.bytes",
    "log.retention.hours",
    "log.segment.bytes",
    "message.max.bytes",
    "node.id",
    "num.partitions",
    "num.recovery.threads.per.data.dir",
    "process.roles",
    "transaction.state.log.min.isr",
    "zookeeper.connect",
    "cluster.id",
];

/// Bitnami's older names for keys.
pub const BITNAMI_RENAMED: [(&str, &str); 3] = [
    ("KAFKA_LOGS_DIRS", "log.dirs"),
    ("KAFKA_SEGMENT_BYTES", "log.segment.bytes"),
    ("KAFKA_MAX_MESSAGE_BYTES", "message.max.bytes"),
];
