//! The keys that the user asked about, and how a stored key relates to them.

use std::collections::HashMap;

use aho_corasick::AhoCorasick;

use crate::base::error::{Error, Result};
use crate::format::record::Record;
use crate::format::schema_registry::{Field, KeyParts, SchemaRegistry, SoughtKey};

/// One key to follow.
#[derive(Clone, Debug)]
pub struct AskedKey {
    /// As the user wrote it.
    pub typed: String,
    pub bytes: Vec<u8>,
    /// It was given as text, so it may be stored in any encoding.
    pub is_text: bool,
}

/// All keys to follow, indexed so that a record costs the same however many there are.
pub struct KeySet {
    pub asked: Vec<AskedKey>,
    registry: SchemaRegistry,
    /// The places in `asked`, by their bytes and by the whole of their decoded content.
    places: HashMap<Vec<u8>, Vec<usize>>,
    texts: AhoCorasick,
}

/// How one stored key relates to a [`KeySet`].
#[derive(Debug, Default)]
pub struct Relation {
    /// The keys that it is: byte for byte, decoded, or as one field.
    pub is: Vec<usize>,
    /// The keys that are only a part of its text.
    pub contains: Vec<usize>,
    /// It is or may be binary, and no schema decodes it.
    pub is_opaque: bool,
}

impl KeySet {
    /// Indexes `asked`. `registry` decodes the stored keys.
    pub fn new(asked: Vec<AskedKey>, registry: SchemaRegistry) -> Result<Self> {
        let mut places: HashMap<Vec<u8>, Vec<usize>> = HashMap::new();
        for (place, key) in asked.iter().enumerate() {
            let SoughtKey { bytes, whole } =
                SoughtKey::new(key.bytes.clone()).with_content(&registry);
            for form in [Some(bytes), whole.map(String::into_bytes)].into_iter().flatten() {
                places.entry(form).or_default().push(place);
            }
        }
        // An empty pattern would match at every position.
        let patterns =
            asked.iter().map(|key| if key.bytes.is_empty() { &[0xff; 16][..] } else { &key.bytes });
        let texts = AhoCorasick::new(patterns)
            .map_err(|cause| Error::new(format_args!("there are too many keys: {cause}")))?;
        Ok(Self { asked, registry, places, texts })
    }

    /// Compares the key of a record of `topic` with every key of the set.
    pub fn relate(&self, topic: &str, record: &Record<'_>) -> Relation {
        let Some(stored) = record.key else { return Relation::default() };
        let decoded = self.registry.decode(topic, record, Field::Key);
        let looks_like_json = matches!(stored.first(), Some(b'{' | b'[' | b'"'));
        let parts = (decoded.as_ref().and_then(KeyParts::of))
            .or_else(|| KeyParts::of_json(stored).filter(|_| looks_like_json))
            .or_else(|| KeyParts::of_struct(str::from_utf8(stored).ok()?));
        let is_text = str::from_utf8(stored).is_ok_and(|text| !text.contains(char::is_control));
        let number = as_number(stored).filter(|_| !is_text && parts.is_none());
        let texts = parts.iter().flat_map(|it| it.scalars.iter().chain([&it.whole]));
        let forms = texts.chain(&number).map(String::as_bytes).chain([stored]);
        let mut is: Vec<usize> =
            forms.filter_map(|it| self.places.get(it)).flatten().copied().collect();
        is.sort_unstable();
        is.dedup();

        let text = parts.as_ref().map_or(stored, |it| it.whole.as_bytes());
        let found = self.texts.find_overlapping_iter(text).map(|it| it.pattern().as_usize());
        let mut contains: Vec<usize> = found.filter(|it| is.binary_search(it).is_err()).collect();
        contains.sort_unstable();
        contains.dedup();
        let is_opaque = parts.is_none() && (!is_text || self.may_be_bare_avro(stored));
        Relation { is, contains, is_opaque }
    }

    /// Whether a key that looks like text would be one of the set if it were Avro without a schema
    /// id. The byte for a small number, or for the length of a long string, is a printable one.
    fn may_be_bare_avro(&self, stored: &[u8]) -> bool {
        let small_number = |byte: u8| byte.is_multiple_of(2).then_some(usize::from(byte / 2));
        let is_asked = |number: usize| self.places.contains_key(number.to_string().as_bytes());
        let follows_its_length = |found: aho_corasick::Match| {
            stored[..found.start()].last().copied().and_then(small_number) == Some(found.len())
        };
        matches!(stored, [only] if small_number(*only).is_some_and(is_asked) && !only.is_ascii_digit())
            || self.texts.find_overlapping_iter(stored).any(follows_its_length)
    }
}

/// What Kafka's `LongSerializer` or `IntegerSerializer` would have written as these bytes.
fn as_number(bytes: &[u8]) -> Option<String> {
    let long = bytes.try_into().map(i64::from_be_bytes);
    long.or(bytes.try_into().map(|it| i32::from_be_bytes(it).into())).ok().map(|it| it.to_string())
}
