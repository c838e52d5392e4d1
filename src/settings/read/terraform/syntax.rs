//! The syntax tree of HCL.

use super::value::Value;
use crate::base::yaml::Origin;

/// The content of a file or a block.
#[derive(Debug, Default)]
pub struct Body {
    pub attributes: Vec<Attribute>,
    pub blocks: Vec<Block>,
}

impl Body {
    /// The expression of an attribute.
    pub fn get(&self, name: &str) -> Option<&Expr> {
        self.attributes.iter().rfind(|it| it.name == name).map(|it| &it.value)
    }

    /// The blocks of one kind, such as `variable`.
    pub fn blocks_of<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Block> {
        self.blocks.iter().filter(move |block| block.kind == kind)
    }
}

/// `name = value`.
#[derive(Debug)]
pub struct Attribute {
    pub name: String,
    pub value: Expr,
    pub origin: Origin,
}

/// `kind "label" "label" { body }`.
#[derive(Debug)]
pub struct Block {
    pub kind: String,
    pub labels: Vec<String>,
    pub body: Body,
    pub origin: Origin,
}

/// An expression.
#[derive(Debug)]
pub enum Expr {
    Literal(Value),
    /// The parts of a string with `${...}` in it.
    Template(Vec<Expr>),
    Name(String),
    List(Vec<Expr>),
    /// Each key with its value, and where the value is written.
    Object(Vec<(Expr, Expr, Origin)>),
    /// Both `a[b]` and `a.b`.
    Index(Box<Expr>, Box<Expr>),
    /// With `expands`, the last argument is followed by `...`.
    Call {
        name: String,
        arguments: Vec<Expr>,
        expands: bool,
    },
    Binary(&'static str, Box<Expr>, Box<Expr>),
    /// The condition, and the results for true and for false.
    Conditional(Box<[Expr; 3]>),
    For(Box<For>),
    /// A splat, a template directive, or text that could not be parsed.
    Unsupported,
}

impl Expr {
    /// A string constant.
    pub fn text(text: &str) -> Self {
        Self::Literal(Value::Text(text.into()))
    }

    /// The text of a string constant.
    pub fn as_text(&self) -> Option<&str> {
        if let Self::Literal(Value::Text(text)) = self { Some(text) } else { None }
    }
}

/// `[for k, v in source : value if filter]`, or the same in braces with `key => value`.
#[derive(Debug)]
pub struct For {
    pub key_name: Option<String>,
    pub value_name: String,
    pub source: Expr,
    pub key: Option<Expr>,
    pub value: Expr,
    pub filter: Option<Expr>,
}
