//! The topics that Spring Cloud Stream's Kafka binder creates, from YAML or from properties.

use std::collections::HashMap;

use super::intake::{Intake, Owner, Pair};
use crate::base::error::Result;
use crate::base::pattern;
use crate::settings::Scope;

pub const PREFIX: &str = "spring.cloud.stream.";

/// Reads pairs whose keys are whole dotted paths.
pub fn read(intake: &mut Intake<'_>, pairs: &[Pair]) -> Result<()> {
    let values: HashMap<&str, &Pair> =
        pairs.iter().filter_map(|pair| Some((pair.key.strip_prefix(PREFIX)?, pair))).collect();
    let setting = pattern!(
        r"^spring\.cloud\.stream\.kafka\.(?:bindings\.(.+)|default)\.(?:producer|consumer)\.topic\.properties\.?\[?([\w.]+)\]?$"
    );
    for (pair, found) in pairs.iter().filter_map(|pair| Some((pair, setting.captures(&pair.key)?)))
    {
        let own = Pair { key: found[2].to_owned(), ..pair.clone() };
        let binding = found.get(1).map(|name| name.as_str());
        let of_binding =
            |key: &str| Some(values.get(&*format!("bindings.{}.{key}", binding?))?.value.as_str());
        // A binding without a destination names its topic. A consumer may list several.
        for name in of_binding("destination").or(binding).unwrap_or("").split(',').map(str::trim) {
            match intake.topic(name, pair.line) {
                Scope::UnnamedTopic => intake.loose(
                    Owner::Unlisted(name.to_owned()),
                    vec![own.clone()],
                    intake.origin(pair),
                ),
                scope => {
                    let partitions = of_binding("producer.partition-count")
                        .or(of_binding("producer.partitionCount"));
                    intake.counts(scope, [partitions, None], pair.line);
                    intake.written(scope, &own)?;
                }
            }
        }
    }
    Ok(())
}
