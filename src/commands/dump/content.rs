//! The filters on what a record holds: `--key`, `--header` and `--grep`.
//!
//! Each has a prefilter, which is a search through many records' bytes at once. Only the records of a
//! batch that passes all prefilters are parsed, unless they have to be decoded.

use regex::bytes::{Regex, RegexBuilder};
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Hir, HirKind, Repetition};

use crate::base::error::{Error, Result};
use crate::format::encode::put_varint;
use crate::format::record::Record;
use crate::format::schema_registry::{KeyParts, SoughtKey};

/// The patterns of `--grep`, of which one must match.
#[derive(Clone, Debug, Default)]
pub struct Patterns {
    pub texts: Vec<String>,
    /// They are plain text, not regular expressions.
    pub fixed: bool,
    pub ignore_case: bool,
}

/// A header that a record must have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HeaderFilter {
    pub name: String,
    /// `None` accepts any value.
    pub value: Option<String>,
}

/// What a record must hold: one of the keys, all of the headers, and a match of the pattern.
#[derive(Clone, Debug, Default)]
pub struct ContentFilter {
    keys: Vec<SoughtKey>,
    headers: Vec<HeaderFilter>,
    pattern: Option<Regex>,
    prefilters: Vec<Regex>,
}

impl ContentFilter {
    /// Compiles the filters. An empty list matches any record.
    pub fn new(
        keys: Vec<Vec<u8>>,
        headers: Vec<HeaderFilter>,
        patterns: &Patterns,
    ) -> Result<Self> {
        let mut prefilters = Vec::new();
        if !keys.is_empty() {
            prefilters.push(Hir::alternation(keys.iter().map(|key| with_length(key)).collect()));
        }
        prefilters.extend(headers.iter().map(|header| {
            let parts = [Some(&header.name), header.value.as_ref()].into_iter().flatten();
            Hir::concat(parts.map(|part| with_length(part.as_bytes())).collect())
        }));
        let mut pattern = None;
        if !patterns.texts.is_empty() {
            let parsed = patterns.parse()?;
            prefilters.push(without_anchors(&parsed));
            pattern = Some(compile(&parsed).map_err(|cause| {
                Error::new(format_args!("the --grep pattern is too large: {cause}"))
            })?);
        }
        // A prefilter only saves time, so one that is too large to compile is left out.
        let prefilters = prefilters.iter().filter_map(|it| compile(it).ok()).collect();
        Ok(Self {
            keys: keys.into_iter().map(SoughtKey::new).collect(),
            headers,
            pattern,
            prefilters,
        })
    }

    /// Whether every record matches.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.keys.is_empty() && self.is_only_keys()
    }

    /// Whether there is no header and no pattern.
    #[inline]
    pub fn is_only_keys(&self) -> bool {
        self.headers.is_empty() && self.pattern.is_none()
    }

    /// Whether decoding a record can make it match.
    pub fn looks_at_decoded(&self) -> bool {
        !self.keys.is_empty() || self.pattern.is_some()
    }

    /// False if none of the uncompressed v2 records in `bytes` matches without being decoded.
    #[inline]
    pub fn may_match_in(&self, bytes: &[u8]) -> bool {
        self.prefilters.iter().all(|prefilter| prefilter.is_match(bytes))
    }

    /// Whether the record has every header that was asked for.
    #[inline]
    pub fn matches_headers(&self, record: &Record) -> bool {
        self.headers.iter().all(|wanted| {
            { record.headers }.any(|(name, value)| {
                name == wanted.name.as_bytes()
                    && wanted.value.as_ref().is_none_or(|it| value == Some(it.as_bytes()))
            })
        })
    }

    /// Whether the key was asked for, as it is stored or as it is `decoded`.
    #[inline]
    pub fn matches_key(
        &self,
        key: Option<&[u8]>,
        decoded: impl FnOnce() -> Option<KeyParts>,
    ) -> bool {
        let is_sought = |parts: KeyParts| self.keys.iter().any(|sought| sought.is_in(&parts));
        self.keys.is_empty()
            || key.is_some_and(|key| {
                self.keys.iter().any(|sought| sought.bytes == key)
                    || decoded().is_some_and(is_sought)
            })
    }

    /// The pattern, which is to be tried on each key, value, header name and header value alone.
    #[inline]
    pub fn pattern(&self) -> Option<&Regex> {
        self.pattern.as_ref()
    }
}

impl Patterns {
    fn parse(&self) -> Result<Hir> {
        let parse = |text: &String| {
            let pattern = if self.fixed { regex_syntax::escape(text) } else { text.clone() };
            let mut parser =
                ParserBuilder::new().utf8(false).case_insensitive(self.ignore_case).build();
            parser.parse(&pattern).map_err(|cause| invalid(&pattern, &cause))
        };
        Ok(Hir::alternation(self.texts.iter().map(parse).collect::<Result<_>>()?))
    }
}

fn invalid(pattern: &str, cause: &regex_syntax::Error) -> Error {
    let error = Error::new("the --grep pattern is not a valid regular expression")
        .with_help("Add -F to search for the text as it is.");
    let (span, why) = match cause {
        regex_syntax::Error::Parse(cause) => (cause.span(), cause.kind().to_string()),
        regex_syntax::Error::Translate(cause) => (cause.span(), cause.kind().to_string()),
        _ => return error,
    };
    error.at("--grep", pattern, span.start.offset..span.end.offset, &why)
}

fn compile(pattern: &Hir) -> Result<Regex, regex::Error> {
    RegexBuilder::new(&pattern.to_string()).build()
}

/// The bytes of a key, a header name or a header value in a v2 record.
fn with_length(bytes: &[u8]) -> Hir {
    let mut stored = Vec::new();
    put_varint(&mut stored, bytes.len() as i64);
    Hir::literal([&stored[..], bytes].concat())
}

/// `^`, `$` and `\b` hold at the ends of a key or value, which a prefilter does not see.
fn without_anchors(pattern: &Hir) -> Hir {
    let each = |parts: &[Hir]| parts.iter().map(without_anchors).collect();
    match pattern.kind() {
        HirKind::Look(_) => Hir::empty(),
        HirKind::Capture(group) => without_anchors(&group.sub),
        HirKind::Concat(parts) => Hir::concat(each(parts)),
        HirKind::Alternation(parts) => Hir::alternation(each(parts)),
        HirKind::Repetition(repeated) => Hir::repetition(Repetition {
            sub: Box::new(without_anchors(&repeated.sub)),
            ..*repeated
        }),
        HirKind::Empty | HirKind::Literal(_) | HirKind::Class(_) => pattern.clone(),
    }
}
