//! Decides whether a record matches, and decodes it only if its raw bytes do not.

use regex::bytes::Regex;

use super::Printer;
use crate::commands::dump::decoded::serialize;
use crate::commands::dump::sink::Lines;
use crate::format::batch::Header;
use crate::format::record::{Record, Records};
use crate::format::schema_registry::{Field, KeyParts};

impl Printer<'_> {
    /// Whether no record can match among `bytes`, which hold uncompressed v2 records.
    #[inline]
    pub fn can_skip(&self, bytes: &[u8]) -> bool {
        let content = &self.options.filter.content;
        let decodes = self.registry.is_some() || self.decoded_as().is_some();
        !(content.is_empty()
            || (decodes && content.looks_at_decoded())
            || content.may_match_in(bytes))
    }

    /// Whether only a record that has a schema can match among `records`.
    pub(super) fn only_decoded_can_match(&self, header: &Header, records: &Records) -> bool {
        self.registry.is_some()
            && header.magic == 2
            && !self.options.filter.content.may_match_in(records.as_bytes())
    }

    #[inline]
    pub(super) fn may_decode(&self, record: &Record) -> bool {
        self.registry.is_some_and(|registry| registry.may_decode(record))
    }

    /// Whether a record passes all filters. A failure to decode it is noted in `lines`.
    #[inline]
    pub(super) fn matches(&self, header: &Header, record: &Record, lines: &mut Lines) -> bool {
        let (filter, content) = (&self.options.filter, &self.options.filter.content);
        filter.is_in_range(record)
            && content.matches_headers(record)
            && content.matches_key(record.key, || self.key_parts(record, lines))
            && content.pattern().is_none_or(|it| self.matches_pattern(it, header, record, lines))
    }

    fn key_parts(&self, record: &Record, lines: &mut Lines) -> Option<KeyParts> {
        // Nobody can type the binary key of a coordinator's record, so its owner's name will do.
        if let Some(topic) = self.decoded_as().filter(|topic| topic.is_keyed()) {
            let key = topic.key(record.key?).ok()?;
            let owner =
                ["group", "groupId", "transactionalId"].iter().find_map(|it| key.data.text(it));
            return Some(KeyParts { whole: String::new(), scalars: vec![owner?.to_owned()] });
        }
        let key = self.registry?.decode(&self.topic_name, record, Field::Key)?;
        lines.note_undecoded(key.json.as_ref().err());
        KeyParts::of(&key)
    }

    /// A value that is withheld is not searched, or a pattern could reveal it piece by piece.
    fn matches_pattern(
        &self,
        pattern: &Regex,
        header: &Header,
        record: &Record,
        lines: &mut Lines,
    ) -> bool {
        let (internal, withheld) = self.decode(header, *record);
        let headers = record.headers.flat_map(|(name, value)| [Some(name), value]);
        let raw = [record.key, record.value.filter(|_| !withheld)].into_iter().chain(headers);
        if raw.flatten().any(|bytes| pattern.is_match(bytes)) {
            return true;
        }
        if let Some(internal) = internal {
            let mut json = Vec::new();
            serialize(&mut json, &internal);
            return pattern.is_match(&json);
        }
        let application = self.decode_application(record, lines);
        application.is_some_and(|it| {
            it.json().into_iter().flatten().any(|json| pattern.is_match(json.as_bytes()))
        })
    }
}
