//! The table in `layouts.txt`, parsed. Its notation is explained at the top of that file.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_while1};
use nom::character::complete::{self as text, char, multispace1, not_line_ending};
use nom::combinator::{opt, value};
use nom::multi::{many0_count, separated_list0};
use nom::sequence::{delimited, preceded, terminated};

/// One record type.
#[derive(Debug)]
pub struct Layout {
    section: &'static str,
    pub id: i16,
    pub name: &'static str,
    /// The versions of the value.
    pub versions: RangeInclusive<i16>,
    /// The first version with compact lengths and tagged fields (KIP-482).
    pub flexible_from: Option<i16>,
    /// Empty where the key carries nothing. Keys are never flexible.
    pub key: Vec<Field>,
    pub value: Vec<Field>,
}

/// One field of a struct.
#[derive(Clone, Debug)]
pub struct Field {
    pub name: &'static str,
    pub kind: Kind,
    pub nullable: bool,
    pub versions: RangeInclusive<i16>,
    /// A tagged field follows the others, and is left out when it has its default.
    pub tag: Option<u32>,
    /// The value of a numeric field that is absent.
    pub default: i64,
    pub secret: bool,
}

/// The type of a field. A struct can only use structs defined before it, so nesting is finite.
#[derive(Clone, Debug)]
pub enum Kind {
    Bool,
    I8,
    I16,
    U16,
    I32,
    I64,
    F64,
    Uuid,
    String,
    Bytes,
    Array(Box<Kind>),
    Struct(Vec<Field>),
}

static LAYOUTS: LazyLock<Vec<Layout>> = LazyLock::new(|| table(include_str!("layouts.txt")));

/// The layout with this id in a section of the table.
pub fn find(section: &str, id: i16) -> Option<&'static Layout> {
    LAYOUTS.iter().find(|layout| layout.id == id && layout.section == section)
}

type Text = &'static str;
type Parsed<T> = nom::IResult<Text, T, ()>;
type Structs = HashMap<Text, Vec<Field>>;

/// Panics on a mistake in the table, which is compiled in and which every test reads.
fn table(mut input: Text) -> Vec<Layout> {
    let (mut layouts, mut structs, mut section) = (Vec::new(), Structs::new(), "");
    loop {
        let heading = delimited(symbol("["), word, symbol("]")).parse(input);
        let named = (terminated(word, symbol("=")), |rest| fields(rest, &structs)).parse(input);
        if let Ok((rest, name)) = heading {
            (input, section) = (rest, name);
        } else if let Ok((rest, (name, fields))) = named {
            structs.insert(name, fields);
            input = rest;
        } else if let Ok((rest, layout)) = row(input, section, &structs) {
            layouts.push(layout);
            input = rest;
        } else {
            assert!(input.trim().is_empty(), "layouts.txt has a mistake at: {input:.200}");
            return layouts;
        }
    }
}

fn row(input: Text, section: Text, structs: &Structs) -> Parsed<Layout> {
    let (rest, (id, name, versions, flexible_from, key, value)) = (
        preceded(blank, text::i16),
        word,
        versions,
        opt(preceded(symbol("flex"), text::i16)),
        opt(preceded(symbol("key"), |rest| fields(rest, structs))),
        |rest| fields(rest, structs),
    )
        .parse(input)?;
    let key = key.unwrap_or_default();
    Ok((rest, Layout { section, id, name, versions, flexible_from, key, value }))
}

fn fields(input: Text, structs: &Structs) -> Parsed<Vec<Field>> {
    let list = separated_list0(symbol(","), |rest| field(rest, structs));
    alt((
        delimited(symbol("{"), list, symbol("}")),
        word.map_opt(|name| structs.get(name).cloned()),
    ))
    .parse(input)
}

fn field(input: Text, structs: &Structs) -> Parsed<Field> {
    let (rest, (name, kind, nullable, versions, tag, default, secret)) = (
        word,
        |rest| kind(rest, structs),
        opt(char('?')).map(|mark| mark.is_some()),
        opt(versions).map(|versions| versions.unwrap_or(0..=i16::MAX)),
        opt(preceded(symbol("#"), text::u32)),
        opt(preceded(symbol("="), text::i64)).map(Option::unwrap_or_default),
        opt(symbol("secret")).map(|mark| mark.is_some()),
    )
        .parse(input)?;
    Ok((rest, Field { name, kind, nullable, versions, tag, default, secret }))
}

fn kind(input: Text, structs: &Structs) -> Parsed<Kind> {
    let plain = word.map_opt(|name| match name {
        "bool" => Some(Kind::Bool),
        "i8" => Some(Kind::I8),
        "i16" => Some(Kind::I16),
        "u16" => Some(Kind::U16),
        "i32" => Some(Kind::I32),
        "i64" => Some(Kind::I64),
        "f64" => Some(Kind::F64),
        "uuid" => Some(Kind::Uuid),
        "string" => Some(Kind::String),
        "bytes" => Some(Kind::Bytes),
        _ => None,
    });
    let array = delimited(symbol("["), |rest| kind(rest, structs), symbol("]"));
    let nested = |rest| fields(rest, structs);
    alt((plain, array.map(|item| Kind::Array(item.into())), nested.map(Kind::Struct))).parse(input)
}

fn versions(input: Text) -> Parsed<RangeInclusive<i16>> {
    let last = alt((value(i16::MAX, char('+')), preceded(char('-'), text::i16)));
    let (rest, (first, last)) = (preceded(symbol("v"), text::i16), opt(last)).parse(input)?;
    Ok((rest, first..=last.unwrap_or(first)))
}

fn word(input: Text) -> Parsed<Text> {
    preceded(blank, take_while1(|c: char| c.is_ascii_alphanumeric() || c == '_')).parse(input)
}

fn symbol(symbol: Text) -> impl Parser<Text, Output = Text, Error = ()> {
    preceded(blank, tag(symbol))
}

/// White space and comments.
fn blank(input: Text) -> Parsed<usize> {
    many0_count(alt((multispace1, preceded(tag("//"), not_line_ending)))).parse(input)
}
