//! Parses the blocks and attributes of HCL.
//!
//! A paste may start or stop anywhere, so braces need not balance. A line that cannot be parsed is
//! skipped and noted, and an attribute on such a line has an unknown value.

use std::rc::Rc;

use regex::Regex;

use super::syntax::{Attribute, Block, Body, Expr};
use crate::base::input::TextInput;
use crate::base::pattern;
use crate::base::yaml::{MAX_DEPTH, Origin};

/// A parsed file.
#[derive(Debug)]
pub struct Parsed {
    pub body: Body,
    /// The lines that could not be parsed, and the last line if a block is left open.
    pub broken_lines: Vec<usize>,
    /// The line at which the nesting became too deep. Nothing after it was read.
    pub too_deep_at: Option<usize>,
}

/// Parses the text of the file called `name`.
pub fn parse(name: &str, text: &str) -> Parsed {
    let mut parser = Parser {
        text,
        position: 0,
        depth: 0,
        in_brackets: false,
        source: Rc::new(TextInput { name: name.to_owned(), text: String::new() }),
        line_ends: text.trim_end().match_indices('\n').map(|(at, _)| at).collect(),
        broken_lines: Vec::new(),
        too_deep_at: None,
    };
    let body = parser.body(true);
    parser.broken_lines.dedup();
    Parsed { body, broken_lines: parser.broken_lines, too_deep_at: parser.too_deep_at }
}

/// A cursor that only moves forward, so that parsing takes linear time.
pub(super) struct Parser<'a> {
    /// The text, cut short while a heredoc is being read.
    pub text: &'a str,
    pub position: usize,
    pub depth: usize,
    /// Inside round and square brackets, a line end does not end the expression.
    pub in_brackets: bool,
    source: Rc<TextInput>,
    line_ends: Vec<usize>,
    broken_lines: Vec<usize>,
    too_deep_at: Option<usize>,
}

impl<'a> Parser<'a> {
    fn body(&mut self, is_file: bool) -> Body {
        let mut body = Body::default();
        while !self.ends_block(is_file) {
            if self.item(&mut body).is_none() {
                self.skip_line();
            }
        }
        body
    }

    /// Moves to the next item of a block or an object. Returns true if there is none.
    pub fn ends_block(&mut self, is_file: bool) -> bool {
        loop {
            self.skip_lines();
            if self.rest().is_empty() || self.too_deep_at.is_some() {
                self.broken_lines.extend((!is_file).then_some(self.line()));
                return true;
            }
            if self.eat("}") {
                if !is_file {
                    return true;
                }
                self.broken_lines.push(self.line());
            } else if !self.eat(",") {
                return false;
            }
        }
    }

    fn item(&mut self, body: &mut Body) -> Option<()> {
        let name = self.label()?;
        if self.eat("=") || self.eat(":") {
            let (value, origin) = self.value();
            body.attributes.push(Attribute { name, value, origin });
            return Some(());
        }
        let origin = self.origin();
        let labels = std::iter::from_fn(|| self.label()).collect();
        self.expect("{")?;
        let inner = self.nested(false, |parser| Some(parser.body(false)))?;
        body.blocks.push(Block { kind: name, labels, body: inner, origin });
        Some(())
    }

    /// The value of an attribute or of an object's key, with the place where it starts.
    pub fn value(&mut self) -> (Expr, Origin) {
        self.skip_space();
        let line = self.line() + usize::from(self.rest().starts_with("<<"));
        let value = self.expression().filter(|_| {
            self.skip_space();
            self.rest().is_empty() || self.rest().starts_with(['\n', ',', '}'])
        });
        if value.is_none() {
            self.skip_line();
        }
        (value.unwrap_or(Expr::Unsupported), self.origin_on(line))
    }

    fn label(&mut self) -> Option<String> {
        Some(self.token(pattern!(r#"^(?:[\w.-]+|"[^"\n]*")"#))?.trim_matches('"').to_owned())
    }

    /// Runs `parse` one level deeper.
    pub fn nested<T>(
        &mut self,
        in_brackets: bool,
        parse: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        let outer = (self.depth, std::mem::replace(&mut self.in_brackets, in_brackets));
        let parsed = self.descend().and_then(|()| parse(self));
        (self.depth, self.in_brackets) = outer;
        parsed
    }

    /// Counts one more level of the tree, until the enclosing `nested` ends.
    pub fn descend(&mut self) -> Option<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            self.too_deep_at = self.too_deep_at.or(Some(self.line()));
        }
        self.too_deep_at.is_none().then_some(())
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    /// Consumes `text` if it comes next.
    pub fn eat(&mut self, text: &str) -> bool {
        self.skip_space();
        let found = self.rest().starts_with(text);
        self.position += if found { text.len() } else { 0 };
        found
    }

    pub fn expect(&mut self, text: &str) -> Option<()> {
        self.eat(text).then_some(())
    }

    /// Consumes what an anchored pattern matches next.
    pub fn token(&mut self, pattern: &Regex) -> Option<&'a str> {
        self.skip_space();
        let token = pattern.find(self.rest())?.as_str();
        self.position += token.len();
        Some(token)
    }

    /// Skips spaces and comments, and line ends too inside brackets.
    pub fn skip_space(&mut self) {
        loop {
            let is_space = |c: char| c.is_whitespace() && (c != '\n' || self.in_brackets);
            let rest = self.rest().trim_start_matches(is_space);
            let comment = match rest.as_bytes() {
                [b'#', ..] | [b'/', b'/', ..] => rest.find('\n').unwrap_or(rest.len()),
                [b'/', b'*', ..] => rest[2..].find("*/").map_or(rest.len(), |end| end + 4),
                _ => 0,
            };
            self.position = self.text.len() - rest.len() + comment;
            if comment == 0 {
                return;
            }
        }
    }

    /// Skips spaces, comments and line ends.
    pub fn skip_lines(&mut self) {
        let outer = std::mem::replace(&mut self.in_brackets, true);
        self.skip_space();
        self.in_brackets = outer;
    }

    /// Gives up on the rest of the line.
    pub fn skip_line(&mut self) {
        self.broken_lines.push(self.line());
        self.position += self.rest().find('\n').unwrap_or(self.rest().len());
    }

    fn line(&self) -> usize {
        self.line_ends.partition_point(|end| *end < self.position) + 1
    }

    pub fn origin(&self) -> Origin {
        self.origin_on(self.line())
    }

    fn origin_on(&self, line: usize) -> Origin {
        Origin::Text { source: self.source.clone(), bytes: 0..0, line }
    }
}
