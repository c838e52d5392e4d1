//! The flags that give settings, shared by every command that judges by them.

use std::path::PathBuf;

use crate::base::error::Result;
use crate::settings::{KafkaVersion, Settings};

// The flags of every command that judges by Kafka's settings.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Settings")]
pub struct SettingsArgs {
    /// Read settings from a file, a folder or - (repeatable; the form is recognised)
    ///
    /// It may be server.properties, server.log, a Docker or Kubernetes environment, the output of
    /// kafka-configs or kafka-topics or one of their commands, Strimzi resources, Helm values,
    /// Terraform, Ansible, topicctl, Jikkou, JulieOps or AsyncAPI. Values take their place in
    /// Kafka's order of precedence. At the same level they beat the disk, and a later file beats an
    /// earlier one.
    #[arg(long, value_name = "FILE")]
    pub config: Vec<PathBuf>,

    /// Use this value, as in retention.ms=12h (repeatable, or joined by commas)
    ///
    /// A topic key beats every other source. A broker key, such as log.retention.hours, beats every
    /// other broker setting, and leaves topic overrides in force as Kafka would. Units work: 12h,
    /// 1GiB. Lists may be in brackets: cleanup.policy=[compact,delete].
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,

    /// The release whose defaults and ranges apply [default: what the input tells, else 4.4]
    #[arg(long, value_name = "VERSION")]
    pub kafka_version: Option<KafkaVersion>,
}

impl SettingsArgs {
    /// Reads the files and flags. [`crate::findings::settings::of`] has what is wrong with them.
    pub fn load(&self) -> Result<Settings> {
        let mut settings = Settings::default();
        if let Some(version) = self.kafka_version {
            settings.infer_version(version, "--kafka-version");
        }
        self.set.iter().try_for_each(|argument| settings.set(argument))?;
        settings.read_all(&self.config)?;
        Ok(settings)
    }
}
