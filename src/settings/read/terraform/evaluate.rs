//! Evaluates the expressions of one module.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::functions;
use super::syntax::{Body, Expr, For};
use super::value::{Map, Value};
use crate::base::input::TextInput;
use crate::base::units::MIB;

/// How much work all modules together may take. A step is one expression, or 64 bytes of a value.
const MAX_STEPS: usize = 5_000_000;
/// How deeply expressions and the locals that they refer to may nest.
const MAX_NESTING: usize = 150;
const MAX_DATA_FILE_BYTES: u64 = 16 * MIB;

/// The work that has been done, and the data files that have been read.
#[derive(Default)]
pub struct Work {
    steps: usize,
    /// The files that `file()` has read, by canonical path.
    pub files: Vec<PathBuf>,
}

impl Work {
    /// Counts the work of copying or visiting a value.
    pub fn charge(&mut self, value: &Value) {
        self.steps += 1 + value.bytes() / 64;
    }

    pub fn is_exhausted(&self) -> bool {
        self.steps > MAX_STEPS
    }
}

/// The variables and locals of one instance of a module.
pub struct Evaluator<'a> {
    pub work: &'a mut Work,
    /// The module's folder. `None` for a paste, which cannot refer to files.
    folder: Option<&'a Path>,
    variables: HashMap<&'a str, &'a Body>,
    locals: HashMap<&'a str, &'a Expr>,
    /// The values that the caller or a `.tfvars` file gives to variables.
    inputs: HashMap<String, Value>,
    /// Evaluated variables and locals, by their reference: `local.day_ms`.
    cache: HashMap<String, Value>,
    /// `each`, `count`, and the names of enclosing `for` expressions, innermost last.
    pub bindings: Vec<(String, Value)>,
    nesting: usize,
}

impl<'a> Evaluator<'a> {
    /// Starts on a module. If two of its files define one name, the later file counts.
    pub fn new(
        files: &[&'a Body],
        folder: Option<&'a Path>,
        inputs: HashMap<String, Value>,
        work: &'a mut Work,
    ) -> Self {
        let blocks = |kind| files.iter().flat_map(move |body| body.blocks_of(kind));
        let variables = blocks("variable")
            .filter_map(|block| Some((block.labels.first()?.as_str(), &block.body)));
        let locals = blocks("locals").flat_map(|block| &block.body.attributes);
        Self {
            work,
            folder,
            variables: variables.collect(),
            locals: locals.map(|local| (local.name.as_str(), &local.value)).collect(),
            inputs,
            cache: HashMap::new(),
            bindings: Vec::new(),
            nesting: 0,
        }
    }

    /// Runs `evaluate` with one more name in scope.
    pub fn with<T>(
        &mut self,
        name: &str,
        value: Value,
        evaluate: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.bindings.push((name.to_owned(), value));
        let result = evaluate(self);
        self.bindings.pop();
        result
    }

    /// A block's attributes and nested blocks as a map. A repeated block becomes a list.
    pub fn body(&mut self, body: &Body) -> Value {
        let mut map = Map::default();
        for attribute in
            body.attributes.iter().filter(|it| !["for_each", "count"].contains(&&*it.name))
        {
            let value = (self.evaluate(&attribute.value), Some(attribute.origin.clone()));
            map.entries.insert(attribute.name.as_str().into(), value);
        }
        let mut blocks = HashMap::<Rc<str>, (Vec<Value>, _)>::new();
        for block in &body.blocks {
            let (kind, values) = match (&*block.kind, block.labels.first()) {
                ("dynamic", Some(kind)) => (kind, self.dynamic(kind, &block.body)),
                _ => (&block.kind, vec![self.body(&block.body)]),
            };
            blocks
                .entry(kind.as_str().into())
                .or_insert((Vec::new(), &block.origin))
                .0
                .extend(values);
        }
        for (kind, (mut values, origin)) in blocks {
            let value = if values.len() == 1 { values.remove(0) } else { Value::list(values) };
            map.entries.insert(kind, (value, Some(origin.clone())));
        }
        Value::map(map)
    }

    fn dynamic(&mut self, kind: &str, body: &Body) -> Vec<Value> {
        let source = body.get("for_each").map_or(Value::Error, |source| self.evaluate(source));
        let Some((elements, content)) = source.elements().zip(body.blocks_of("content").next())
        else {
            return vec![Value::Unknown(source.placeholder())];
        };
        let name = if let Some(Expr::Name(name)) = body.get("iterator") { name } else { kind };
        let instance = |(key, value)| {
            let each = Value::map_of([("key", key), ("value", value)]);
            self.work.charge(&each);
            (!self.work.is_exhausted())
                .then(|| self.with(name, each, |scope| scope.body(&content.body)))
        };
        elements.into_iter().map_while(instance).collect()
    }

    pub fn evaluate(&mut self, expr: &Expr) -> Value {
        self.work.steps += 1;
        if self.work.is_exhausted() || self.nesting >= MAX_NESTING {
            return Value::unknown("");
        }
        self.nesting += 1;
        let value = match expr {
            Expr::Literal(value) => value.clone(),
            Expr::Template(parts) => self.template(parts),
            Expr::Name(name) => self.bound(name).unwrap_or_else(|| Value::unknown(name)),
            Expr::List(items) => {
                Value::list(items.iter().map(|item| self.evaluate(item)).collect())
            }
            Expr::Object(entries) => {
                let mut map = Map::default();
                for (key, value, origin) in entries {
                    let key = self.evaluate(key);
                    match key.text() {
                        Some(key) => drop(
                            map.entries.insert(key, (self.evaluate(value), Some(origin.clone()))),
                        ),
                        None => map.add_unknown(&key),
                    }
                }
                Value::map(map)
            }
            Expr::Index(base, key) => match (&**base, key.as_text()) {
                (Expr::Name(root), Some(name)) if self.bound(root).is_none() => {
                    self.reference(root, name)
                }
                _ => self.evaluate(base).index(&self.evaluate(key)),
            },
            Expr::Call { name, arguments, expands } => self.call(name, arguments, *expands),
            Expr::Binary(operator, left, right) => {
                functions::operator(operator, &self.evaluate(left), &self.evaluate(right))
            }
            Expr::Conditional(parts) => {
                let condition = self.evaluate(&parts[0]);
                match condition.bool() {
                    Some(holds) => self.evaluate(&parts[if holds { 1 } else { 2 }]),
                    None if condition.is_missing() => condition,
                    None => Value::Error,
                }
            }
            Expr::For(each) => self.for_expression(each).unwrap_or_else(|failed| match failed {
                Value::Unknown(_) | Value::Map(_) => Value::Unknown(failed.placeholder()),
                _ => Value::Error,
            }),
            Expr::Unsupported => Value::unknown(""),
        };
        self.nesting -= 1;
        value
    }

    fn bound(&self, name: &str) -> Option<Value> {
        self.bindings.iter().rfind(|(bound, _)| bound == name).map(|(_, value)| value.clone())
    }

    /// The value of `root.name`. Resources, data sources and outputs are unknown.
    fn reference(&mut self, root: &str, name: &str) -> Value {
        let reference = format!("{root}.{name}");
        if let Some(value) = self.cache.get(&reference) {
            return value.clone();
        }
        // A local that refers to itself meets this entry.
        let unknown = Value::unknown(&reference);
        self.cache.insert(reference.clone(), unknown.clone());
        let outer = std::mem::take(&mut self.bindings);
        let value = match (root, name) {
            ("local", _) => self.locals.get(name).copied().map(|expr| self.evaluate(expr)),
            ("var", _) => self.variable(name),
            ("path", "module") => Some(Value::Text(".".into())),
            _ => None,
        };
        self.bindings = outer;
        let value = value.unwrap_or(unknown);
        self.cache.insert(reference, value.clone());
        value
    }

    fn variable(&mut self, name: &str) -> Option<Value> {
        let declared = |key| self.variables.get(name).and_then(|body| body.get(key));
        let (default, kind) = (declared("default"), declared("type"));
        let nullable = !matches!(declared("nullable"), Some(Expr::Literal(Value::Bool(false))));
        let input = self.inputs.get(name).filter(|value| nullable || !matches!(value, Value::Null));
        let value = input.cloned().or_else(|| default.map(|default| self.evaluate(default)))?;
        Some(kind.map_or(value.clone(), |kind| self.with_defaults(value, kind)))
    }

    /// Fills in the attributes that a variable's type declares as `optional(TYPE, DEFAULT)`.
    fn with_defaults(&mut self, value: Value, kind: &Expr) -> Value {
        let Expr::Call { name, arguments, .. } = kind else { return value };
        match (name.as_str(), &arguments[..], &value) {
            ("optional", [kind, default], Value::Null) => {
                let default = self.evaluate(default);
                self.with_defaults(default, kind)
            }
            ("optional", [kind, ..], _) => self.with_defaults(value, kind),
            ("list" | "set", [kind], Value::List(list)) => Value::list(
                list.content.iter().map(|item| self.with_defaults(item.clone(), kind)).collect(),
            ),
            ("map", [kind], Value::Map(map)) => {
                let mut map = map.content.clone();
                map.entries
                    .values_mut()
                    .for_each(|(item, _)| *item = self.with_defaults(item.clone(), kind));
                Value::map(map)
            }
            ("object", [Expr::Object(fields)], Value::Map(map))
                if map.content.more.is_none() && !self.work.is_exhausted() =>
            {
                let mut map = map.content.clone();
                self.work.steps += fields.len();
                for (name, kind) in
                    fields.iter().filter_map(|(key, kind, _)| Some((key.as_text()?, kind)))
                {
                    let (item, _) = map.entries.entry(name.into()).or_insert((Value::Null, None));
                    *item = self.with_defaults(item.clone(), kind);
                }
                Value::map(map)
            }
            _ => value,
        }
    }

    fn template(&mut self, parts: &[Expr]) -> Value {
        let (mut text, mut is_known) = (String::new(), true);
        for part in parts {
            let value = self.evaluate(part);
            self.work.charge(&value);
            match value.text() {
                Some(known) => text += &known,
                None if matches!(value, Value::Error | Value::Null) => return Value::Error,
                None => (text, is_known) = (text + &value.placeholder(), false),
            }
        }
        if is_known { Value::string(text) } else { Value::Unknown(text.into()) }
    }

    fn call(&mut self, name: &str, arguments: &[Expr], expands: bool) -> Value {
        // Decoding the file directly keeps its name and lines for the report.
        if let ("yamldecode" | "jsondecode", [Expr::Call { name, arguments, .. }]) =
            (name, arguments)
            && let ("file", [path]) = (name.as_str(), &arguments[..])
        {
            let decoded =
                self.file(path).and_then(|input| functions::decoded(&input.name, &input.text));
            return decoded.unwrap_or_else(|| Value::unknown("file()"));
        }
        if let ("file", [path]) = (name, arguments) {
            return self
                .file(path)
                .map_or(Value::unknown("file()"), |input| Value::string(input.text));
        }
        let mut values: Vec<Value> =
            arguments.iter().map(|argument| self.evaluate(argument)).collect();
        if let Some(last) = values.pop_if(|_| expands) {
            let Some(elements) = last.elements() else { return Value::Unknown(last.placeholder()) };
            values.extend(elements.into_iter().map(|(_, value)| value));
        }
        // These three pick a value without visiting it, and are called once for each topic.
        if !["lookup", "try", "coalesce"].contains(&name) {
            values.iter().for_each(|value| self.work.charge(value));
        }
        if self.work.is_exhausted() {
            return Value::unknown("");
        }
        let result = functions::call(name, &values);
        self.work.charge(&result);
        result
    }

    fn file(&mut self, path: &Expr) -> Option<TextInput> {
        let path: PathBuf = self.folder?.join(&*self.evaluate(path).text()?).components().collect();
        let real = path.canonicalize().ok().filter(|real| real.is_file())?;
        let input = TextInput::read(&path, MAX_DATA_FILE_BYTES, "").ok()?;
        self.work.steps += input.text.len() / 8;
        self.work.files.push(real);
        Some(input)
    }

    /// The error is the value that kept the expression from being evaluated.
    fn for_expression(&mut self, each: &For) -> Result<Value, Value> {
        let source = self.evaluate(&each.source);
        let (mut items, mut map) = (Vec::new(), Map::default());
        for (key, value) in source.elements().ok_or(source)? {
            self.with(each.key_name.as_deref().unwrap_or(""), key, |scope| {
                scope.with(&each.value_name, value, |scope| {
                    let wanted =
                        each.filter.as_ref().map_or(Value::Bool(true), |it| scope.evaluate(it));
                    if !wanted.bool().ok_or(wanted)? {
                        return Ok(());
                    }
                    let value = scope.evaluate(&each.value);
                    match each.key.as_ref().map(|key| scope.evaluate(key)) {
                        Some(key) => {
                            drop(map.entries.insert(key.text().ok_or(key)?, (value, None)))
                        }
                        None => items.push(value),
                    }
                    if scope.work.is_exhausted() { Err(Value::unknown("")) } else { Ok(()) }
                })
            })?;
        }
        Ok(if each.key.is_some() { Value::map(map) } else { Value::list(items) })
    }
}
