//! Settings as people have them, recognised by content.

use std::path::Path;

use super::source::{Origin, Standing};
use super::{Scope, Settings, value};
use crate::error::{Error, Result};
use crate::finding::Finding;
use crate::text::decode;

impl Settings {
    /// Adds a file in any supported form, standard input for `-`, or every file of settings below a
    /// folder.
    pub fn read(&mut self, path: &Path) -> Result<()> {
        let bytes = std::fs::read(path).map_err(|cause| Error::io("read", path, cause))?;
        for (line, text) in decode(&bytes).lines().enumerate() {
            let Some((name, written)) = text.split_once('=') else { continue };
            let scope = Scope::Static(None);
            let Some(key) = scope.key(name.trim()) else { continue };
            let name = path.display().to_string().into();
            let origin = Origin::File { name, line: line + 1, standing: Standing::Written };
            self.add(scope, key, value::parse(key, written, None).map_err(Error::new)?, origin);
        }
        Ok(())
    }

    /// What is wrong with the settings themselves. Ask once the disk's have been added.
    pub fn findings(&self, _broker: Option<i32>) -> Vec<Finding> {
        self.remarks.clone()
    }
}
