//! Terraform, whole or in fragments, as a tree. Arithmetic on numbers is worked out; any other
//! expression becomes a placeholder.

use std::rc::Rc;

use nom::branch::alt;
use nom::character::complete::{char, one_of, space0};
use nom::combinator::all_consuming;
use nom::multi::many0;
use nom::number::complete::double;
use nom::sequence::delimited;
use nom::{IResult, Parser};

use super::intake::Intake;
use super::paste;
use crate::base::error::Result;
use crate::base::input::TextInput;
use crate::base::pattern;
use crate::base::yaml::{Content, MAX_DEPTH, Node, Origin};

/// No sum in a setting is longer, and the limit bounds the depth of its brackets.
const MAX_EXPRESSION_BYTES: usize = 200;

/// Whether text has a block or an attribute that only HCL writes.
pub fn looks_like(text: &str) -> bool {
    pattern!(
        r#"(?mx)^\ *( (resource|module)\ "[^"]*".*\{ | \w+\ *=\ *\{\ *($|") | (config|locals)\ \{
          | "[a-z]+(\.[a-z]+)+"\ *= | [a-z]+(\.[a-z]+)+\ +=\ +\d+\ *[*/]\ *\d )"#
    )
    .is_match(text)
}

/// A block whose end has not been read: its name, its line and its entries.
type Open = (String, usize, Vec<(Node, Node)>);

/// Parses blocks and attributes. Braces need not balance, since a paste may start or stop anywhere.
pub fn parse(intake: &Intake<'_>, text: &str) -> Result<Node> {
    let source = Rc::new(TextInput { name: intake.name.to_string(), text: String::new() });
    let node = |content, line| Node {
        content,
        origin: Origin::Text { source: source.clone(), bytes: 0..0, line },
    };
    let scalar = |text: &str, line| node(Content::Scalar(text.into()), line);
    let close = |open: &mut Vec<Open>| {
        if let [.., (_, _, parent), (name, line, entries)] = &mut open[..] {
            parent.push((
                scalar(name, *line),
                node(Content::Map(std::mem::take(entries).into()), *line),
            ));
            open.pop();
        }
    };
    let token = pattern!(
        r#"(?x) (?:\#|//).* | /\*(?s:.*?)\*/ | (?<close>\})
          | (?:"?(?<block>[\w.-]+)"?(?:\ +"[^"\n]*")*\ *[=:]?\ *(?:\w+\()?)? (?<open>\{)
          | "?(?<key>[\w.-]+)"?\ *[=:]\ *(?<value><<-?\w+
              | (?:"(?:[^"\\\n]|\\.)*" | \[[^\]\n{]*\] | /[^/*\n] | [^"\n,{}\#/])+ )"#
    );
    let mut open: Vec<Open> = vec![(String::new(), 1, Vec::new())];
    let (mut position, mut line) = (0, 1);
    while let Some(found) = token.captures_at(text, position) {
        let whole = found.get_match();
        line += text[position..whole.start()].matches('\n').count();
        position = whole.end();
        if found.name("open").is_some() {
            open.push((
                found.name("block").map_or("", |name| name.as_str()).into(),
                line,
                Vec::new(),
            ));
            if open.len() > MAX_DEPTH {
                return Err(intake.error(
                    line,
                    format!("{} is nested too deeply", intake.name),
                    "here",
                ));
            }
        } else if found.name("close").is_some() {
            close(&mut open);
        } else if let (Some(key), Some((.., entries))) = (found.name("key"), open.last_mut()) {
            let (value, line) = match found["value"].strip_prefix("<<") {
                Some(mark) => {
                    let rest = &text[position..];
                    let body = rest
                        .split_inclusive('\n')
                        .take_while(|l| l.trim() != mark.trim_start_matches('-'));
                    let length: usize = body.map(str::len).sum();
                    position += length;
                    (rest[..length].to_owned(), line)
                }
                None => (evaluated(found["value"].trim()), line),
            };
            entries.push((scalar(key.as_str(), line), scalar(&value, line)));
        }
        line += text[whole.start()..position].matches('\n').count();
    }
    while open.len() > 1 {
        close(&mut open);
    }
    Ok(node(Content::Map(open.pop().map(|(.., entries)| entries).unwrap_or_default().into()), 1))
}

fn evaluated(expression: &str) -> String {
    let inner = pattern!(r#"^(?:"\$\{(.*)\}"|tostring\((.*)\))$"#).captures(expression);
    let inner = inner.as_ref().and_then(|found| found.get(1).or(found.get(2)));
    let text = inner.map_or(expression, |inner| inner.as_str());
    if text.starts_with('"') {
        return paste::unquoted(text).to_owned();
    }
    if text.starts_with('[') {
        return text.replace(['[', ']', '"'], "");
    }
    // A plain number stays as it is: a float would round the largest longs.
    if pattern!(r"^(-?[\d.]+|[A-Za-z]+)$").is_match(text) {
        return text.to_owned();
    }
    let short = Some(text).filter(|text| text.len() <= MAX_EXPRESSION_BYTES);
    match short.map(|text| all_consuming(sum).parse(text)) {
        Some(Ok((_, number))) => number.to_string(),
        _ => "<expression>".to_owned(),
    }
}

fn sum(text: &str) -> IResult<&str, f64> {
    let (rest, (first, others)) = (product, many0((one_of("+-"), product))).parse(text)?;
    Ok((rest, others.iter().fold(first, |a, (sign, b)| if *sign == '+' { a + b } else { a - b })))
}

fn product(text: &str) -> IResult<&str, f64> {
    let (rest, (first, others)) = (factor, many0((one_of("*/"), factor))).parse(text)?;
    Ok((rest, others.iter().fold(first, |a, (sign, b)| if *sign == '*' { a * b } else { a / b })))
}

fn factor(text: &str) -> IResult<&str, f64> {
    delimited(space0, alt((double, delimited(char('('), sum, char(')')))), space0).parse(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arithmetic_is_worked_out() {
        for (expression, value) in [
            ("86400000 / 8 / 5", "2160000"),
            ("(1 + 2) * 1024 - 1", "3071"),
            ("tostring(7 * 86400000)", "604800000"),
            ("\"${60 * 1000}\"", "60000"),
            ("9223372036854775807", "9223372036854775807"),
            ("var.days * 86400000", "<expression>"),
        ] {
            assert_eq!(evaluated(expression), value);
        }
    }
}
