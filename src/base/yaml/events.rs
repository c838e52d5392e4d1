//! A safe wrapper around libyaml's event parser.
//!
//! Kubernetes, Helm, Compose and Ansible all parse YAML with libyaml or a port of it. It accepts
//! some files that the YAML 1.2 grammar forbids, such as a closing bracket level with its key, and
//! such files are common. Using the same parser means accepting the same files.

use std::ffi::CStr;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use libyaml_rs as sys;

/// One step through a YAML stream.
pub enum Event {
    Scalar {
        text: String,
        style: Style,
        tag: Option<String>,
        anchor: Option<String>,
    },
    Alias(String),
    /// The start of a map or a list.
    Start {
        is_map: bool,
        anchor: Option<String>,
    },
    /// The end of a map or a list.
    End,
    /// The start or end of a document, or the start of the stream.
    Boundary,
    StreamEnd,
}

/// How a scalar is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Plain,
    Quoted,
    /// After `|` or `>`, so the text starts on the next line.
    Block,
}

/// Where an event or an error is.
pub struct Position {
    pub bytes: Range<usize>,
    /// Counts from 1.
    pub line: usize,
}

/// A parser over one text.
pub struct Events<'a> {
    /// Boxed, because libyaml keeps a pointer to the parser inside the parser.
    parser: *mut sys::yaml_parser_t,
    text: PhantomData<&'a str>,
}

impl<'a> Events<'a> {
    pub fn new(text: &'a str) -> Self {
        let parser = Box::into_raw(Box::<sys::yaml_parser_t>::new_uninit()).cast();
        // SAFETY: `parser` is a valid allocation, which the first call initializes. The text
        // outlives the parser, as the lifetime on `Self` ensures.
        unsafe {
            assert!(sys::yaml_parser_initialize(parser).ok, "libyaml could not allocate memory");
            sys::yaml_parser_set_encoding(parser, sys::YAML_UTF8_ENCODING);
            sys::yaml_parser_set_input_string(parser, text.as_ptr(), text.len() as u64);
        }
        Self { parser, text: PhantomData }
    }

    /// The next event, or libyaml's description of a syntax error. The description never quotes
    /// the input.
    pub fn next(&mut self) -> Result<(Event, Position), (String, Position)> {
        let mut raw = MaybeUninit::<sys::yaml_event_t>::uninit();
        // SAFETY: the parser is initialized. On success libyaml has initialized the event, which is
        // copied and then freed once. On failure `problem` is null or a static C string.
        unsafe {
            if !sys::yaml_parser_parse(self.parser, raw.as_mut_ptr()).ok {
                let parser = &*self.parser;
                let problem = c_string(parser.problem.cast()).unwrap_or_default();
                let mut at = position(parser.problem_mark, parser.problem_mark);
                if parser.error == sys::YAML_READER_ERROR {
                    at.bytes = parser.problem_offset as usize..parser.problem_offset as usize;
                }
                return Err((problem, at));
            }
            let raw = raw.assume_init_mut();
            let copied = (copy(raw), position(raw.start_mark, raw.end_mark));
            sys::yaml_event_delete(raw);
            Ok(copied)
        }
    }
}

impl Drop for Events<'_> {
    fn drop(&mut self) {
        // SAFETY: `new` allocated and initialized the parser, and nothing else frees it.
        unsafe {
            sys::yaml_parser_delete(self.parser);
            drop(Box::from_raw(self.parser.cast::<MaybeUninit<sys::yaml_parser_t>>()));
        }
    }
}

fn position(start: sys::yaml_mark_t, end: sys::yaml_mark_t) -> Position {
    Position { bytes: start.index as usize..end.index as usize, line: start.line as usize + 1 }
}

/// # Safety
/// `raw` must be an event that libyaml has filled in and not yet freed.
unsafe fn copy(raw: &sys::yaml_event_t) -> Event {
    // SAFETY: `type_` says which member of the union is set, and its pointers are still valid.
    unsafe {
        match raw.type_ {
            sys::YAML_SCALAR_EVENT => {
                let scalar = raw.data.scalar;
                let bytes = std::slice::from_raw_parts(scalar.value, scalar.length as usize);
                let style = match scalar.style {
                    sys::YAML_PLAIN_SCALAR_STYLE => Style::Plain,
                    sys::YAML_LITERAL_SCALAR_STYLE | sys::YAML_FOLDED_SCALAR_STYLE => Style::Block,
                    _ => Style::Quoted,
                };
                let text = String::from_utf8_lossy(bytes).into_owned();
                let (tag, anchor) = (c_string(scalar.tag), c_string(scalar.anchor));
                Event::Scalar { text, style, tag, anchor }
            }
            sys::YAML_ALIAS_EVENT => {
                Event::Alias(c_string(raw.data.alias.anchor).unwrap_or_default())
            }
            sys::YAML_SEQUENCE_START_EVENT => {
                Event::Start { is_map: false, anchor: c_string(raw.data.sequence_start.anchor) }
            }
            sys::YAML_MAPPING_START_EVENT => {
                Event::Start { is_map: true, anchor: c_string(raw.data.mapping_start.anchor) }
            }
            sys::YAML_SEQUENCE_END_EVENT | sys::YAML_MAPPING_END_EVENT => Event::End,
            sys::YAML_STREAM_END_EVENT | sys::YAML_NO_EVENT => Event::StreamEnd,
            _ => Event::Boundary,
        }
    }
}

/// # Safety
/// `pointer` must be null, or point to a string that ends in NUL.
unsafe fn c_string(pointer: *const u8) -> Option<String> {
    // SAFETY: the caller guarantees it.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer.cast()) }.to_string_lossy().into())
}
