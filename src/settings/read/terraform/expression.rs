//! Parses the expressions of HCL.

use super::parse::Parser;
use super::syntax::{Expr, For};
use super::value::Value;
use crate::base::pattern;

/// The binary operators with their precedence. An operator comes before any that it starts with.
#[rustfmt::skip]
const OPERATORS: [(&str, u8); 13] = [
    ("||", 1), ("&&", 2), ("==", 3), ("!=", 3), ("<=", 4), (">=", 4), ("<", 4), (">", 4),
    ("+", 5), ("-", 5), ("*", 6), ("/", 6), ("%", 6),
];

impl Parser<'_> {
    pub fn expression(&mut self) -> Option<Expr> {
        self.nested(self.in_brackets, |parser| {
            let condition = parser.binary(0)?;
            if !parser.eat("?") {
                return Some(condition);
            }
            let if_true = parser.expression()?;
            parser.expect(":")?;
            Some(Expr::Conditional(Box::new([condition, if_true, parser.expression()?])))
        })
    }

    /// Operands joined by operators whose precedence is above `above`.
    fn binary(&mut self, above: u8) -> Option<Expr> {
        let mut left = self.operand()?;
        while let Some((operator, level)) =
            OPERATORS.into_iter().find(|(operator, level)| *level > above && self.eat(operator))
        {
            self.descend()?;
            left = Expr::Binary(operator, Box::new(left), Box::new(self.binary(level)?));
        }
        Some(left)
    }

    fn operand(&mut self) -> Option<Expr> {
        for (sign, operator, left) in [("-", "-", Value::Int(0)), ("!", "==", Value::Bool(false))] {
            if self.eat(sign) {
                let right = self.nested(self.in_brackets, Self::operand)?;
                return Some(Expr::Binary(
                    operator,
                    Box::new(Expr::Literal(left)),
                    Box::new(right),
                ));
            }
        }
        self.nested(self.in_brackets, |parser| {
            let mut operand = parser.primary()?;
            loop {
                let index = if parser.eat(".*") || parser.eat("[*]") {
                    Expr::Unsupported
                } else if let Some(field) = parser.token(pattern!(r"^\.\w[\w-]*")) {
                    Expr::text(&field[1..])
                } else if parser.eat("[") {
                    parser.enclosed("]")?
                } else {
                    return Some(operand);
                };
                parser.descend()?;
                operand = Expr::Index(Box::new(operand), Box::new(index));
            }
        })
    }

    fn primary(&mut self) -> Option<Expr> {
        if let Some(number) = self.token(pattern!(r"^\d+(\.\d+)?([eE][+-]?\d+)?")) {
            return Value::parse_number(number).map(Expr::Literal);
        }
        if self.eat("\"") {
            return self.template(true);
        }
        if let Some(start) = self.token(pattern!(r"^<<-?[\w-]+[ \t]*\n")) {
            return self.heredoc(start.trim_start_matches(['<', '-']).trim_end());
        }
        if self.eat("(") {
            return self.enclosed(")");
        }
        if self.eat("[") {
            return self.nested(true, |parser| match parser.starts_for() {
                true => parser.for_expression("]"),
                false => Some(Expr::List(parser.items("]")?.0)),
            });
        }
        if self.eat("{") {
            self.skip_lines();
            return match self.starts_for() {
                true => self.nested(true, |parser| parser.for_expression("}")),
                false => self.nested(false, |parser| Some(parser.object())),
            };
        }
        let name = self.token(pattern!(r"^[A-Za-z_][\w-]*(::\w+)*"))?;
        if self.eat("(") {
            let (arguments, expands) = self.nested(true, |parser| parser.items(")"))?;
            return Some(Expr::Call { name: name.to_owned(), arguments, expands });
        }
        Some(match name {
            "true" | "false" => Expr::Literal(Value::Bool(name == "true")),
            "null" => Expr::Literal(Value::Null),
            _ => Expr::Name(name.to_owned()),
        })
    }

    /// An expression and the bracket that closes it.
    fn enclosed(&mut self, close: &str) -> Option<Expr> {
        self.nested(true, |parser| {
            let inner = parser.expression()?;
            parser.eat("~");
            parser.expect(close).map(|()| inner)
        })
    }

    /// Expressions separated by commas, and whether `...` follows the last.
    fn items(&mut self, close: &str) -> Option<(Vec<Expr>, bool)> {
        let (mut items, mut expands) = (Vec::new(), false);
        while !self.eat(close) {
            items.push(self.expression()?);
            expands = self.eat("...");
            self.eat(",");
        }
        Some((items, expands))
    }

    fn object(&mut self) -> Expr {
        let mut entries = Vec::new();
        while !self.ends_block(false) {
            let bare = pattern!(r"^[A-Za-z_][\w.-]*");
            let key = self.token(bare).map(Expr::text).or_else(|| self.operand());
            entries.push(match key.filter(|_| self.eat("=") || self.eat(":")) {
                Some(key) => {
                    let (value, origin) = self.value();
                    (key, value, origin)
                }
                None => {
                    self.skip_line();
                    (Expr::Unsupported, Expr::Unsupported, self.origin())
                }
            });
        }
        Expr::Object(entries)
    }

    fn starts_for(&mut self) -> bool {
        self.skip_space();
        pattern!(r"^for\s+[A-Za-z_]").is_match(self.rest()) && self.eat("for")
    }

    fn for_expression(&mut self, close: &str) -> Option<Expr> {
        let name = |parser: &mut Self| parser.token(pattern!(r"^[\w-]+")).map(str::to_owned);
        let first = name(self)?;
        let (key_name, value_name) =
            if self.eat(",") { (Some(first), name(self)?) } else { (None, first) };
        self.expect("in")?;
        let source = self.expression()?;
        self.expect(":")?;
        let first = self.expression()?;
        let (key, value) =
            if self.eat("=>") { (Some(first), self.expression()?) } else { (None, first) };
        let groups = self.eat("...");
        let filter = if self.eat("if") { Some(self.expression()?) } else { None };
        self.expect(close)?;
        let parsed = Expr::For(Box::new(For { key_name, value_name, source, key, value, filter }));
        Some(if groups { Expr::Unsupported } else { parsed })
    }

    fn heredoc(&mut self, mark: &str) -> Option<Expr> {
        let lines = self.rest().split_inclusive('\n').take_while(|line| line.trim() != mark);
        let end = self.position + lines.map(str::len).sum::<usize>();
        let whole = self.text;
        self.text = &whole[..end];
        let template = self.template(false);
        (self.text, self.position) = (whole, end);
        self.eat(mark);
        Some(template.unwrap_or(Expr::Unsupported))
    }

    /// The rest of a quoted string, or the whole of a heredoc.
    fn template(&mut self, quoted: bool) -> Option<Expr> {
        let (mut parts, mut text) = (Vec::new(), String::new());
        loop {
            let rest = self.rest();
            let mut chars = rest.chars();
            if rest.starts_with("$${") || rest.starts_with("%%{") {
                text += &rest[1..3];
                self.position += 3;
                continue;
            }
            if rest.starts_with("${") || rest.starts_with("%{") {
                parts.extend((!text.is_empty()).then(|| Expr::text(&std::mem::take(&mut text))));
                self.position += 2;
                self.eat("~");
                parts.push(if rest.starts_with('$') {
                    self.enclosed("}")?
                } else {
                    self.directive()?
                });
                continue;
            }
            match chars.next() {
                None if !quoted => break,
                None | Some('\n') if quoted => return None,
                Some('"') if quoted => {
                    self.position += 1;
                    break;
                }
                Some('\\') if quoted => text.push(match chars.next()? {
                    'n' => '\n',
                    't' => '\t',
                    other => other,
                }),
                other => text.extend(other),
            }
            self.position = self.text.len() - chars.as_str().len();
        }
        parts.extend((!text.is_empty() || parts.is_empty()).then(|| Expr::text(&text)));
        // What a directive such as `%{ if }` encloses may not apply, so none of the text is used.
        if parts.iter().any(|part| matches!(part, Expr::Unsupported)) {
            return Some(Expr::Unsupported);
        }
        if parts.len() == 1 { parts.pop() } else { Some(Expr::Template(parts)) }
    }

    fn directive(&mut self) -> Option<Expr> {
        self.token(pattern!(r"^[^}\n]*\}")).map(|_| Expr::Unsupported)
    }
}
